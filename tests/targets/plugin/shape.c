/* What the plugin emits, and where it must emit nothing. For -O1. */
#include <stdint.h>

int first, second;
void elsewhere(void);

/* Two probes and a compare share one test, and their calls are cold.
 * CHECK-LABEL: define {{.*}} @shared_gate(
 * CHECK: load i32, {{.*}}@__sp_unit{{.*}}!nosanitize
 * CHECK: br i1 {{.*}}!prof
 * CHECK-NOT: br
 * CHECK: call {{.*}}@__sp_store(
 * CHECK-NOT: br
 * CHECK: call {{.*}}@__sp_store(
 * CHECK-NOT: br
 * CHECK: call {{.*}}@__sp_compare(
 * CHECK-NOT: @__sp_unit
 * CHECK: {{^}}}
 */
void shared_gate(const int *values) {
    first = values[0];
    second = values[1];
    if (values[2] == 1000)
        elsewhere();
}

/* CHECK-LABEL: define {{.*}} @opted_out(
 * CHECK-NOT: @__sp_
 * CHECK: ret void
 */
__attribute__((no_sanitize("coverage"))) void opted_out(int value) {
    if (value == 2000)
        first = value;
}

/* CHECK-LABEL: define {{.*}} @calls_opted_out(
 * CHECK: call void @opted_out(
 */
void calls_opted_out(const int *value) {
    opted_out(*value);
}

/* CHECK-LABEL: define {{.*}} @pointers_and_bytes(
 * CHECK-NOT: @__sp_store
 * CHECK-NOT: @__sp_compare
 * CHECK: {{^}}}
 */
char *pointers_and_bytes(char *out, const char *end) {
    if (out != end)
        *out++ = 0;
    return out;
}

/* UBSan adds several checks, but they get no counter and no compare hook.
 * UBSAN-LABEL: define {{.*}} @checked(
 * UBSAN-NOT: @__sp_compare
 * UBSAN: load {{.*}}@__sp_edges
 * UBSAN-NOT: @__sp_
 * UBSAN: {{^}}}
 */
int checked(const int *values) {
    return values[0] << values[1];
}
