#include "sp_engine/stage/planner.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/stage/trace.h"
#include "sp_engine/state/tables.h"

#include <fnmatch.h>
#include <string.h>

/* The rest of the feedbacks is for feedbacks that have been tried or widened. */
#define NEWCOMERS_PER_EPOCH (FEEDBACKS_LIMIT / 2)
#define WIDENING_LIMIT 12

/* What one epoch made of the variables. */
struct analysis {
    struct summaries *summaries;
    struct verdict *verdicts;
    bool *allowed;
    struct ranking *ranking;
    uint32_t traced;
};

struct planner {
    const struct engine *engine;
    struct feedbacks *feedbacks;
    struct tables *tables;
    struct tracing *tracing;
    struct labels *labels;
    size_t memory_limit;
    uint32_t units_read;
    bool refused_a_table;
    struct analysis analysis;
};

struct planner *planner_new(const struct engine *engine, struct feedbacks *feedbacks,
                            size_t memory_limit) {
    struct planner *planner = xcalloc(1, sizeof *planner);
    planner->engine = engine;
    planner->feedbacks = feedbacks;
    planner->tables = tables_new();
    planner->tracing = tracing_new(engine, feedbacks);
    planner->labels = labels_new(planner_catalog(planner));
    planner->memory_limit = memory_limit;
    return planner;
}

static void forget(struct analysis *analysis) {
    ranking_free(analysis->ranking);
    free(analysis->allowed);
    free(analysis->verdicts);
    summaries_free(analysis->summaries);
    *analysis = (struct analysis){0};
}

void planner_free(struct planner *planner) {
    if (!planner)
        return;
    forget(&planner->analysis);
    labels_free(planner->labels);
    tracing_free(planner->tracing);
    tables_free(planner->tables);
    free(planner);
}

void planner_read_tables(struct planner *planner) {
    const struct engine *engine = planner->engine;
    struct tokens *constants =
        engine->options->mutation.no_auto_dictionary ? NULL : engine->learnt_tokens;
    for (; planner->units_read < exec_info(engine->executor)->unit_count; planner->units_read++) {
        forget(&planner->analysis);
        struct exec_unit unit = exec_unit(engine->executor, planner->units_read);
        const char *refusal = tables_add(planner->tables, unit.table, unit.site_count, constants);
        if (refusal && !planner->refused_a_table)
            note("Some of the target's variables are left out, as their table was refused: %s. "
                 "Rebuild the target with this version of afl-sp-cc.",
                 refusal);
        planner->refused_a_table |= refusal != NULL;
    }
}

static bool matches(const char *pattern, const char *text, char separator) {
    for (const char *part = text; part; part = strchr(part, separator), part += part != NULL)
        if (fnmatch(pattern, part, 0) == 0)
            return true;
    return false;
}

/* A pattern may leave out a field's type or a file's folders. */
static bool listed(const struct string_list *patterns, const struct variable *variable) {
    for (size_t i = 0; i < patterns->count; i++)
        if (matches(patterns->items[i], variable->name, '.') ||
            matches(patterns->items[i], variable->file, '/'))
            return true;
    return false;
}

static bool user_allows(const struct inference_options *options, const struct variable *variable) {
    return (!options->include.count || listed(&options->include, variable)) &&
           !listed(&options->exclude, variable);
}

static struct analysis analyse(struct planner *planner, uint64_t budget_ns) {
    const struct inference_options *options = &planner->engine->options->inference;
    const struct catalog *catalog = planner_catalog(planner);
    /* The last epoch's summaries live on until these are complete. */
    struct analysis analysis = {.summaries = summaries_new(catalog, planner->memory_limit / 2)};
    bool *unstable = xcalloc(catalog->variable_count, sizeof(bool));
    tracing_sample(planner->tracing, analysis.summaries, budget_ns);
    tracing_find_unstable(planner->tracing, catalog, unstable);
    analysis.verdicts = classify(analysis.summaries, unstable, options->rules);
    analysis.allowed = xcalloc(catalog->variable_count, sizeof(bool));
    for (uint32_t i = 0; i < catalog->variable_count; i++) {
        analysis.traced += analysis.verdicts[i].label != LABEL_UNSEEN;
        analysis.allowed[i] = !unstable[i] && !labels_has_warning(planner->labels, i) &&
                              user_allows(options, &catalog->variables[i]);
    }
    free(unstable);
    analysis.ranking = ranking_new(analysis.summaries, analysis.verdicts,
                                   &(struct rank_request){.rules = options->rules,
                                                          .kinds = options->kinds,
                                                          .allowed = analysis.allowed,
                                                          .random = options->random,
                                                          .seed = rng_next(planner->engine->rng)});
    return analysis;
}

void planner_place(struct planner *planner, struct feedback *feedback) {
    if (feedback_is_annotated(feedback))
        return;
    const bool *allowed = planner->analysis.allowed;
    bool muted =
        !allowed || !(planner->engine->options->inference.kinds >> feedback->identity.kind & 1);
    for (int i = 0; i < feedback->identity.plan.variable_count; i++) {
        feedback->variables[i] = tables_find(planner->tables, feedback->identity.variables[i]);
        if (feedback->variables[i] == NO_VARIABLE) {
            feedback->standing = STANDING_STALE;
            return;
        }
        muted = muted || !allowed[feedback->variables[i]];
    }
    feedback->standing = muted ? STANDING_MUTED : STANDING_PLANNED;
    feedback->example_due = true;
    feedback_name(feedback, planner_catalog(planner));
}

static struct feedback *enlist(struct planner *planner, const struct candidate *candidate) {
    struct feedback_identity identity = feedback_identity_of(candidate, planner_catalog(planner));
    struct feedback *feedback = feedbacks_add(planner->feedbacks, &identity);
    if (feedback && feedback->standing == STANDING_STALE)
        planner_place(planner, feedback);
    return feedback;
}

static void update_feedbacks(struct planner *planner) {
    const struct candidate *candidates = NULL;
    size_t count = ranking_candidates(planner->analysis.ranking, &candidates);
    feedbacks_make_room(planner->feedbacks, MIN(count, NEWCOMERS_PER_EPOCH));
    for (size_t i = 0; i < feedbacks_count(planner->feedbacks); i++)
        planner_place(planner, feedbacks_get(planner->feedbacks, i));
    /* Those already known do not use up room, so each epoch reaches further down. */
    size_t limit = feedbacks_count(planner->feedbacks) + NEWCOMERS_PER_EPOCH;
    for (size_t i = 0; i < count && feedbacks_count(planner->feedbacks) < limit; i++) {
        struct feedback *feedback = enlist(planner, &candidates[i]);
        if (feedback)
            feedback->prior = candidates[i].prior;
    }
    feedbacks_reweigh(planner->feedbacks);
}

void planner_plan(struct planner *planner, uint64_t budget_ns) {
    struct analysis analysis = analyse(planner, budget_ns);
    /* An analysis that was cut short is worse than the one before it. */
    if (evaluator_stopped(planner->engine->evaluator) && planner->analysis.verdicts) {
        forget(&analysis);
        return;
    }
    forget(&planner->analysis);
    planner->analysis = analysis;
    /* After the ranking, which needs features for whatever has a label. */
    labels_update(planner->labels, analysis.verdicts);
    for (uint32_t i = 0; i < planner_catalog(planner)->variable_count; i++)
        analysis.allowed[i] &= analysis.verdicts[i].label != LABEL_UNSTABLE;
    update_feedbacks(planner);
}

void planner_widen(struct planner *planner, struct feedback *feedback) {
    if (!planner->analysis.ranking)
        return;
    struct candidate saturated = feedback_candidate(feedback), wider[WIDENING_LIMIT];
    size_t count = ranking_widen(planner->analysis.ranking, &saturated, pool_count(feedback->pool),
                                 wider, WIDENING_LIMIT);
    for (size_t i = 0; i < count; i++) {
        struct feedback *heir = enlist(planner, &wider[i]);
        if (!heir || heir == feedback)
            continue;
        heir->prior = MAX(heir->prior, wider[i].prior);
        heir->widened_from = feedback->id;
        feedbacks_reweigh_one(planner->feedbacks, heir);
    }
}

struct bytes planner_take_example(const struct planner *planner, struct feedback *feedback) {
    if (!feedback->example_due || !planner->analysis.summaries)
        return (struct bytes){0};
    feedback->example_due = false;
    struct occurrence rarest = {.traces = UINT32_MAX};
    for (int i = 0; i < feedback->identity.plan.variable_count; i++) {
        struct occurrence seen =
            summaries_occurrence(planner->analysis.summaries, feedback->variables[i]);
        if (seen.traces < rarest.traces)
            rarest = seen;
    }
    return rarest.traces ? tracing_input(planner->tracing, rarest.liveliest) : (struct bytes){0};
}

void planner_hear_label(struct planner *planner, struct known_label known) {
    uint32_t variable = tables_find(planner->tables, known.variable);
    /* A comparison with the published rules must not borrow from ours. */
    if (variable != NO_VARIABLE && planner->engine->options->inference.rules == RULES_DEFAULT)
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

const bool *planner_allowed(const struct planner *planner) {
    return planner->analysis.allowed;
}

const struct verdict *planner_verdicts(const struct planner *planner) {
    return planner->analysis.verdicts;
}

uint32_t planner_traced_variables(const struct planner *planner) {
    return planner->analysis.traced;
}
