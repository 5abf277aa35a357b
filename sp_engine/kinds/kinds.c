#include "sp_engine/kinds/kinds.h"

#include <inttypes.h>
#include <string.h>

#define KIND_ADDRESS(number, definition) &(definition),
static const struct feedback_kind *const kinds[] = {FOR_EACH_KIND(KIND_ADDRESS)};

const struct feedback_kind *kind_numbered(enum kind_number number) {
    return kinds[number];
}

enum kind_number kind_named(const char *name, size_t length) {
    enum kind_number number = 0;
    while (number < FEEDBACK_KINDS && (strlen(kinds[number]->name) != length ||
                                       memcmp(kinds[number]->name, name, length) != 0))
        number++;
    return number;
}

unsigned kinds_with_plan(enum sp_plan_kind plan) {
    unsigned found = 0;
    for (int number = 0; number < FEEDBACK_KINDS; number++)
        found |= (unsigned)(kinds[number]->plan == plan) << number;
    return found;
}

static void write_operand(FILE *out, const struct spelling *spelling, int index) {
    fputs(spelling->names[index], out);
    if (spelling->plan->shift[index])
        fprintf(out, " >> %d", spelling->plan->shift[index]);
}

void kind_write_name(FILE *out, enum kind_number number, const struct spelling *spelling) {
    const struct sp_plan *plan = spelling->plan;
    bool is_minimum = plan->minimise && plan->variable_count == 1;
    fputs(is_minimum ? "min" : kinds[number]->name, out);
    if (plan->depth)
        fprintf(out, "%u", plan->depth);
    fputs(plan->minimise && !is_minimum ? "(-" : "(", out);
    for (int i = 0; i < plan->variable_count; i++) {
        fputs(!i ? "" : plan->kind == SP_PLAN_HISTORY ? " + " : ", ", out);
        write_operand(out, spelling, i);
    }
    if (plan->accepted)
        fprintf(out, " == %" PRId64, plan->accepted);
    fprintf(out, ")%s%s", plan->key_objects ? " per object" : "",
            plan->kind == SP_PLAN_HISTORY && !plan->collapse_repeats ? " with repeats" : "");
}

void kind_write_key(FILE *out, const struct spelling *spelling, int first) {
    for (int i = first + 1; i < spelling->plan->variable_count; i++)
        fputs("ijon_hashint(", out);
    write_operand(out, spelling, first);
    for (int i = first + 1; i < spelling->plan->variable_count; i++) {
        fputs(", ", out);
        write_operand(out, spelling, i);
        fputc(')', out);
    }
}
