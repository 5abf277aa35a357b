#include "sp_engine/state/planner.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/state/conditions.h"
#include "sp_engine/state/filter.h"

/* Inputs of traces that were some variable's liveliest. The oldest give way. */
#define EXAMPLE_LIMIT 1024
#define EXAMPLE_BYTES (4 << 20)

struct planner {
    const struct inference_options *options;
    struct feedbacks *feedbacks;
    struct tables *tables;
    struct labels *labels;
    struct filter *filter;
    size_t memory_limit;
    uint32_t units_read, epoch;
    bool refused_a_table;
    struct summaries *summaries; /* NULL until the first trace of the present catalog. */
    uint32_t traces;
    struct plan plan;
    float *favours; /* NULL unless there is one for each variable. */
    struct example {
        uint32_t trace;
        struct bytes input;
    } examples[EXAMPLE_LIMIT];
    size_t first_example, end_example, example_bytes;
};

struct planner *planner_new(const struct inference_options *options, struct feedbacks *feedbacks,
                            size_t memory_limit) {
    struct planner *planner = xcalloc(1, sizeof *planner);
    planner->options = options;
    planner->feedbacks = feedbacks;
    planner->tables = tables_new();
    planner->labels = labels_new(planner_catalog(planner));
    planner->filter = filter_new(options);
    planner->memory_limit = memory_limit;
    return planner;
}

static void forget_plan(struct plan *plan) {
    candidates_free(plan->candidates);
    ranking_free(plan->ranking);
    free(plan->allowed);
    free(plan->verdicts);
    *plan = (struct plan){.serial = plan->serial + 1};
}

static void forget_oldest_example(struct planner *planner) {
    struct bytes input = planner->examples[planner->first_example++ % EXAMPLE_LIMIT].input;
    planner->example_bytes -= input.size;
    free((void *)input.data);
}

static void forget_traces(struct planner *planner) {
    forget_plan(&planner->plan);
    summaries_free(planner->summaries);
    planner->summaries = NULL;
    planner->traces = 0;
    while (planner->first_example < planner->end_example)
        forget_oldest_example(planner);
}

void planner_free(struct planner *planner) {
    if (!planner)
        return;
    forget_traces(planner);
    filter_free(planner->filter);
    free(planner->favours);
    labels_free(planner->labels);
    tables_free(planner->tables);
    free(planner);
}

void planner_favour(struct planner *planner, float *weights) {
    free(planner->favours);
    planner->favours = weights;
}

void planner_read_tables(struct planner *planner, struct executor *executor,
                         struct tokens *constants) {
    for (; planner->units_read < exec_info(executor)->unit_count; planner->units_read++) {
        forget_traces(planner);
        planner_favour(planner, NULL);
        struct exec_unit unit = exec_unit(executor, planner->units_read);
        const char *refusal = tables_add(planner->tables, unit.table, unit.site_count, constants);
        if (refusal && !planner->refused_a_table)
            note("Some of the target's variables are left out, as their table was refused: %s. "
                 "Rebuild the target with this version of afl-sp-cc.",
                 refusal);
        planner->refused_a_table |= refusal != NULL;
    }
}

const struct tokens *planner_words(const struct planner *planner) {
    return tables_words(planner->tables);
}

void planner_read_conditions(struct planner *planner, const struct executor *executor,
                             const struct coverage *coverage) {
    uint32_t variables = planner_catalog(planner)->variable_count;
    struct {
        double all, unreached;
    } *counts = xcalloc(variables, sizeof *counts);
    struct sp_condition condition;
    for (uint32_t i = 0; exec_condition(executor, i, &condition); i++) {
        uint32_t v = tables_find(planner->tables, condition.variable);
        if (v == NO_VARIABLE)
            continue;
        counts[v].unreached += !condition_sides_taken(&condition, coverage);
        tables_set_unreached(planner->tables, v, counts[v].unreached / ++counts[v].all);
    }
    free(counts);
}

static struct summaries *summaries_of(struct planner *planner) {
    if (!planner->summaries)
        planner->summaries = summaries_new(planner_catalog(planner), planner->memory_limit);
    return planner->summaries;
}

void planner_add_trace(struct planner *planner, const struct trace *trace, struct bytes input) {
    uint32_t number = planner->traces++;
    if (!summaries_add(summaries_of(planner), trace) || input.size > EXAMPLE_BYTES)
        return;
    while (planner->end_example - planner->first_example == EXAMPLE_LIMIT ||
           planner->example_bytes + input.size > EXAMPLE_BYTES)
        forget_oldest_example(planner);
    planner->examples[planner->end_example++ % EXAMPLE_LIMIT] =
        (struct example){number, {xmemdup(input.data, input.size), input.size}};
    planner->example_bytes += input.size;
}

struct bytes planner_example(const struct planner *planner, const struct feedback *feedback) {
    struct occurrence rarest = {.traces = UINT32_MAX, .liveliest = UINT32_MAX};
    for (int i = 0; planner->summaries && i < feedback->identity.plan.variable_count; i++) {
        struct occurrence seen = summaries_occurrence(planner->summaries, feedback->variables[i]);
        if (seen.traces && seen.traces < rarest.traces)
            rarest = seen;
    }
    for (size_t i = planner->first_example; i < planner->end_example; i++)
        if (planner->examples[i % EXAMPLE_LIMIT].trace == rarest.liveliest)
            return planner->examples[i % EXAMPLE_LIMIT].input;
    return (struct bytes){0};
}

void planner_place(struct planner *planner, struct feedback *feedback) {
    if (feedback_is_annotated(feedback))
        return;
    const struct plan *plan = &planner->plan;
    bool muted = !(plan->kinds >> feedback->identity.kind & 1);
    feedback->standing = STANDING_STALE;
    for (int i = 0; i < feedback->identity.plan.variable_count; i++) {
        feedback->variables[i] = tables_find(planner->tables, feedback->identity.variables[i]);
        if (feedback->variables[i] == NO_VARIABLE)
            return;
        muted = muted || !plan->allowed[feedback->variables[i]];
    }
    feedback->standing = muted ? STANDING_MUTED : STANDING_PLANNED;
}

void planner_plan(struct planner *planner, const bool *unstable, unsigned kinds, uint64_t seed) {
    const struct inference_options *options = planner->options;
    const struct catalog *catalog = planner_catalog(planner);
    struct plan *plan = &planner->plan;
    forget_plan(plan);
    planner->epoch++;
    plan->kinds = kinds;
    plan->verdicts = classify(summaries_of(planner), unstable, options->rules);
    plan->allowed = xcalloc(catalog->variable_count, sizeof(bool));
    labels_update(planner->labels, plan->verdicts);
    filter_review(planner->filter, catalog);
    for (uint32_t i = 0; i < catalog->variable_count; i++)
        plan->allowed[i] = !unstable[i] && plan->verdicts[i].label != LABEL_UNSTABLE &&
                           filter_allows(planner->filter, &catalog->variables[i]);
    plan->ranking = ranking_new(planner->summaries, plan->verdicts, plan->allowed);
    if (planner->favours)
        ranking_favour(plan->ranking, planner->favours);
    plan->candidates = candidates_new(
        plan->ranking, &(struct candidates_request){options->rules, kinds, options->random, seed});
    for (size_t i = 0; i < feedbacks_count(planner->feedbacks); i++)
        planner_place(planner, feedbacks_get(planner->feedbacks, i));
}

void planner_hear_label(struct planner *planner, struct known_label known) {
    uint32_t variable = tables_find(planner->tables, known.variable);
    /* A comparison with the published rules must not borrow from ours. */
    if (variable != NO_VARIABLE && planner->options->rules == RULES_DEFAULT)
        labels_hear(planner->labels, variable, known.label);
}

const struct labels *planner_labels(const struct planner *planner) {
    return planner->labels;
}

const struct catalog *planner_catalog(const struct planner *planner) {
    return tables_catalog(planner->tables);
}

const struct tables *planner_tables(const struct planner *planner) {
    return planner->tables;
}

uint32_t planner_epoch(const struct planner *planner) {
    return planner->epoch;
}

void planner_resume(struct planner *planner, uint32_t epoch) {
    planner->epoch = epoch;
}

const struct plan *planner_current(const struct planner *planner) {
    return &planner->plan;
}
