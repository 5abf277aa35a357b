#include "sp_report/explain/explain.h"

static void put_stores(FILE *out, const struct findings *findings,
                       const struct found_variable *variable) {
    fprintf(out, "// %s is stored at ", variable->title);
    for (size_t i = 0; i < variable->store_count; i++) {
        const struct place *store = &variable->stores[i];
        fputs(i ? ", " : "", out);
        if (!i || store->file != store[-1].file)
            fprintf(out, "%s:", place_file(findings, *store));
        fprintf(out, "%u", store->line);
    }
    fputs(".\n", out);
}

static void put_annotation(FILE *out, const struct findings *findings,
                           const struct found_feedback *feedback) {
    const struct sp_plan *plan = &feedback->plan;
    fprintf(out, "\n// %s paid in edges: %.0f, in crashes: %.0f.\n", feedback->name,
            feedback->edges_paid, feedback->crashes_paid);
    for (int i = 0; i < plan->variable_count; i++)
        put_stores(out, findings, feedback->variables[i]);
    if (plan->key_objects)
        fputs("// Each object had cells of its own: annotate the one that matters.\n", out);
    const struct found_variable *first = feedback->variables[0];
    struct spelling spelling = {plan, .can_be_negative = first->is_signed &&
                                                         first->sighting_count &&
                                                         first->sightings[0].value < 0};
    for (int i = 0; i < plan->variable_count; i++)
        spelling.names[i] = feedback->variables[i]->name;
    kind_numbered(feedback->kind)->annotate(out, &spelling);
}

static bool deserves_annotation(const struct found_feedback *feedback) {
    const struct sp_plan *plan = &feedback->plan;
    bool known = plan->variable_count && feedback->kind < FEEDBACK_KINDS;
    for (int i = 0; i < plan->variable_count; i++)
        known &= feedback->variables[i] != NULL;
    return known && !feedback->is_annotation && feedback->edges_paid + feedback->crashes_paid > 0;
}

void explain_annotations(FILE *out, const struct findings *findings, const char *pattern) {
    size_t count = 0;
    for (size_t i = 0; i < findings->feedbacks.count; i++) {
        const struct found_feedback *feedback = findings->feedbacks.items[i];
        if (!deserves_annotation(feedback) || !feedback_matches(feedback, pattern))
            continue;
        if (!count++)
            fputs("// The best first. Put a line after the stores that it lists, or where a step "
                  "ends.\n"
                  "// A field is written type.field: put your object in place of the type.\n",
                  out);
        put_annotation(out, findings, feedback);
    }
    if (!count)
        fprintf(out, "// No inferred feedback%s has paid with an edge or a crash yet.\n",
                pattern ? " on those variables" : "");
}
