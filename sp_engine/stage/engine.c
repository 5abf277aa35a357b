#include "sp_engine/stage/engine.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_mutate/syntax.h"

struct havoc_sources engine_sources(const struct engine *engine) {
    bool has_words = !engine->options->mutation.no_auto_dictionary;
    return (struct havoc_sources){.user = engine->user_tokens,
                                  .learnt = engine->learnt_tokens,
                                  .words = has_words ? planner_words(engine->planner) : NULL,
                                  .partner = queue_sample(engine->queue, engine->rng)->input};
}

struct havoc_sources engine_sources_for(const struct engine *engine, struct bytes parent) {
    struct havoc_sources sources = engine_sources(engine);
    sources.is_text = syntax_is_text(parent);
    return sources;
}

void engine_read_tables(const struct engine *engine) {
    bool wanted = !engine->options->mutation.no_auto_dictionary;
    planner_read_tables(engine->planner, engine->executor, wanted ? engine->learnt_tokens : NULL);
}

struct edge_tally *engine_edges_taken(const struct engine *engine, bool with_faults,
                                      size_t *count) {
    struct edge_tally *tallies = NULL;
    size_t capacity = *count = 0;
    for (uint32_t edge = 0, end = exec_info(engine->executor)->edge_count; edge < end; edge++)
        if (coverage_classes(engine->coverage, edge) ||
            exec_took_edge_outside_runs(engine->executor, edge) ||
            (with_faults && objective_has_met(engine->objective, edge))) {
            tallies = grow(tallies, &capacity, *count + 1, sizeof *tallies);
            tallies[(*count)++] =
                (struct edge_tally){edge, MAX(queue_entries_at(engine->queue, edge), 1)};
        }
    return tallies;
}

/* The time that it takes to confirm a hang is left out. That lasts as long as a thousand turns,
 * and would silence whichever arm happened to find the hang. */
struct reading engine_reading(const struct engine *engine) {
    const struct objective_counts *counts = objective_counts(engine->objective);
    return (struct reading){clock_now(engine->clock) - counts->second_chances_ns,
                            counts->new_crashes, *evaluator_totals(engine->evaluator)};
}

struct outcome engine_outcome(const struct engine *engine, const struct reading *start) {
    struct reading end = engine_reading(engine);
    struct outcome outcome = {
        .ns = end.now_ns - start->now_ns,
        .runs = end.totals.inputs - start->totals.inputs,
        .edges = end.totals.new_edges - start->totals.new_edges,
        .crashes = end.crashes - start->crashes,
    };
    /* An annotation says that its maximum is progress, so it pays as an edge does. */
    uint64_t finds = outcome.edges + outcome.crashes + end.totals.annotated_advances -
                     start->totals.annotated_advances;
    uint64_t counts = end.totals.new_counts - start->totals.new_counts;
    outcome.growth = ((double)finds + COUNT_PAY * (double)counts) /
                     (PAY_PER_GROWTH + coverage_edges(engine->coverage));
    return outcome;
}
