#include "sp_report/explain/explain.h"

#include <inttypes.h>

static void put_operand(FILE *out, const struct found_feedback *feedback, int index) {
    fputs(feedback->variables[index]->name, out);
    if (feedback->plan.shift[index])
        fprintf(out, " >> %d", feedback->plan.shift[index]);
}

/* The variables from `first` on, as one number. */
static void put_key(FILE *out, const struct found_feedback *feedback, int first) {
    for (int i = first + 1; i < feedback->plan.variable_count; i++)
        fputs("ijon_hashint(", out);
    put_operand(out, feedback, first);
    for (int i = first + 1; i < feedback->plan.variable_count; i++) {
        fputs(", ", out);
        put_operand(out, feedback, i);
        fputc(')', out);
    }
}

/* IJON ranks without sign, so a value that can be negative is lifted. */
static void put_extreme(FILE *out, const struct found_feedback *feedback) {
    const struct found_variable *value = feedback->variables[0];
    bool negative = value->is_signed && value->sighting_count && value->sightings[0].value < 0;
    fputs(feedback->plan.minimise ? "IJON_MIN(" : "IJON_MAX(", out);
    if (feedback->plan.variable_count > 1) {
        put_key(out, feedback, 1);
        fputs(", ", out);
    }
    fprintf(out, "%s%s);\n", value->name, negative ? " + (1ULL << 63)" : "");
}

static void put_history(FILE *out, const struct found_feedback *feedback) {
    const struct sp_plan *plan = &feedback->plan;
    const char *name = feedback->variables[0]->name;
    fprintf(out, "// Declare `long history[%d]`, and clear it before each input.\n", plan->depth);
    if (plan->kind == SP_PLAN_ACCEPTED)
        fprintf(out, "if (%s == %" PRId64 ") ", feedback->variables[1]->name, plan->accepted);
    else if (plan->collapse_repeats)
        fprintf(out, "if (history[0] != (long)%s) ", name);
    fprintf(out,
            "{\n    memmove(history + 1, history, sizeof history - sizeof *history);\n"
            "    history[0] = (long)%s;\n"
            "    IJON_SET(ijon_hashmem(0, history, sizeof history));\n}\n",
            name);
}

static void put_annotation(FILE *out, const struct found_feedback *feedback) {
    const struct sp_plan *plan = &feedback->plan;
    fprintf(out, "\n// %s paid in edges: %.0f, in crashes: %.0f.\n", feedback->name,
            feedback->edges_paid, feedback->crashes_paid);
    for (int i = 0; i < plan->variable_count; i++)
        fprintf(out, "// %s is stored at %s.\n", feedback->variables[i]->name,
                feedback->variables[i]->stores);
    if (plan->key_objects)
        fputs("// Each object had cells of its own: annotate the one that matters.\n", out);
    if (plan->kind == SP_PLAN_TUPLE) {
        fputs("IJON_SET(", out);
        put_key(out, feedback, 0);
        fputs(");\n", out);
    } else if (plan->kind == SP_PLAN_EXTREME) {
        put_extreme(out, feedback);
    } else {
        put_history(out, feedback);
    }
}

static bool deserves_annotation(const struct found_feedback *feedback) {
    const struct sp_plan *plan = &feedback->plan;
    bool known = plan->variable_count >= (plan->kind == SP_PLAN_ACCEPTED ? 2 : 1);
    for (int i = 0; i < plan->variable_count; i++)
        known &= feedback->variables[i] != NULL;
    return known && !feedback->is_annotation && feedback->edges_paid + feedback->crashes_paid > 0;
}

void explain_annotations(FILE *out, const struct findings *findings) {
    size_t count = 0;
    for (size_t i = 0; i < findings->feedbacks.count; i++) {
        if (!deserves_annotation(findings->feedbacks.items[i]))
            continue;
        if (!count++)
            fputs("// The best first. Put a line after the stores that it lists, or where a step "
                  "ends.\n"
                  "// A field is written type.field: put your object in place of the type.\n",
                  out);
        put_annotation(out, findings->feedbacks.items[i]);
    }
    if (!count)
        fputs("// No inferred feedback has paid with an edge or a crash yet.\n", out);
}
