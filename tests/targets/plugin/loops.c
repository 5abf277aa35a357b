/* Loops that keep their probes and loops that lose some. The CHECK lines are for -O2.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline))

/* CHECK-LABEL: define {{.*}} @brighten(
 * CHECK-DAG: store <{{[0-9]+}} x i32>
 * CHECK-DAG: @__sp_store_run(
 */
APART void brighten(uint32_t *restrict out, const uint32_t *restrict in, size_t count) {
    for (size_t pixel = 0; pixel < count; pixel++) {
        uint32_t brighter = in[pixel] * 3 + 1;
        out[pixel] = brighter;
    }
}

/* CHECK-LABEL: define {{.*}} @copy(
 * CHECK: @llvm.memcpy
 */
APART void copy(char *restrict out, const char *restrict in, int count) {
    for (int byte = 0; byte < count; byte++)
        out[byte] = in[byte];
}

/* CHECK-LABEL: define {{.*}} @nest(
 * CHECK-NOT: @__sp_store_run(
 * CHECK: {{^}}}
 */
APART int nest(const char *text, char *out) {
    int depth = 0;
    for (int at = 0; text[at]; at++) {
        depth += text[at] == '(' ? 1 : -1;
        out[at] = (char)depth;
    }
    return depth;
}

/* Three exits share a block. */
APART int scan(const char *text, int from) {
    int back = from;
    for (;;) {
        if (text[back] == '#')
            break;
        if (text[back + 1] == text[0])
            break;
        back -= 2;
        if (back < 0)
            break;
    }
    return back;
}

APART int spin(int rounds, char *out) {
    uint8_t wheel = 254;
    while (rounds-- > 0)
        *out++ = (char)wheel++;
    return wheel;
}

/* CHECK-LABEL: define {{.*}} @walk(
 * CHECK-NOT: alloca
 * CHECK: {{^}}}
 */
APART int walk(const uint8_t *text) {
    struct walker {
        int x, y;
    } first, second;
    first.x = text[0];
    second.x = text[1];
    first.y = text[2];
    return first.x + second.x + first.y;
}

/* The outer loop is innermost once the other has been unrolled. */
APART void stir(char *block, int size) {
    for (int row = 0; row < size; row += 4)
        for (int lane = 3; lane >= 0; lane--)
            block[row + lane] += 1;
}

int sink;

void subject(const char *text) {
    static uint32_t in[64], out[64];
    static char bytes[64];
    brighten(out, in, strlen(text));
    copy(bytes, text, (int)strlen(text));
    stir(bytes, (int)strlen(text));
    sink = nest(text, bytes) + scan(text, (int)strlen(text) - 2) + walk((const uint8_t *)text);
    sink += spin((int)strlen(text), bytes) + bytes[0] + (int)out[0];
}
