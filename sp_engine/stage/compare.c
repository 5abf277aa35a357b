#include "sp_engine/stage/compare.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/sums.h"
#include "sp_engine/stage/watch.h"
#include "sp_mutate/colour.h"
#include "sp_mutate/descent.h"
#include "sp_mutate/solver.h"

#define FINDS_PER_BUDGET 4 /* So many with a new edge earn a study its budget again. */
#define DESCENT_STUDIES 4
#define LEADS_PER_STUDY 8
#define STEPS_PER_LEAD 64
#define COLOUR_RUNS_PER_GOAL 8
/* So that the first riddles need not wait for their share. */
#define DESCENT_HEAD_START_NS (200 * NS_PER_MS)

/* What havoc uses of an entry's compares: the offsets of compared bytes, and length fields. */
struct insight {
    size_t input_size; /* If the entry has been trimmed since, the offsets are wrong. */
    uint32_t *hot;
    struct length_field *lengths;
    uint16_t hot_count, length_count;
    uint32_t studies;
};

struct compare_stage {
    const struct engine *engine;
    struct solver *solver;
    struct sizing sizing;
    struct sum_search *sums;
    struct watch watch;
    uint64_t descents_ns;
    struct insight *insights; /* By entry id. */
    size_t insight_count, insight_capacity;

    /* For the current call of compare_stage_run(). */
    const struct entry *entry;
    uint64_t budget_ns, deadline_ns, edges_before;
    const struct study *study;
    struct trial plain, variant;
    uint8_t *coloured, *scratch;
};

struct compare_stage *compare_stage_new(const struct engine *engine) {
    struct compare_stage *stage = xcalloc(1, sizeof *stage);
    const struct mutation_options *options = &engine->options->mutation;
    stage->engine = engine;
    stage->solver = must(solver_new(options->no_auto_dictionary ? NULL : engine->learnt_tokens,
                                    rng_next(engine->rng)));
    stage->coloured = xcalloc(options->max_size, 1);
    stage->scratch = xcalloc(options->max_size, 1);
    stage->sums = sum_search_new(engine);
    return stage;
}

void compare_stage_free(struct compare_stage *stage) {
    if (!stage)
        return;
    for (size_t i = 0; i < stage->insight_count; i++) {
        free(stage->insights[i].hot);
        free(stage->insights[i].lengths);
    }
    free(stage->insights);
    trial_release(&stage->plain);
    trial_release(&stage->variant);
    watch_release(&stage->watch);
    sum_search_free(stage->sums);
    free(stage->coloured);
    free(stage->scratch);
    solver_free(stage->solver);
    free(stage);
}

static struct attempt attempt_of(const struct compare_stage *stage, const char *operation,
                                 unsigned flags) {
    return (struct attempt){.operation = operation,
                            .activity = ACTIVITY_COMPARE,
                            .parent = stage->entry,
                            .deadline_ns = stage->deadline_ns,
                            .flags = flags};
}

static uint64_t count_finds(const struct compare_stage *stage) {
    const struct evaluator_totals *totals = evaluator_totals(stage->engine->evaluator);
    return totals->new_edges + totals->new_counts;
}

/* Finds take time to calibrate, and a study that makes them is the last that should be cut short.
 */
static bool has_time(void *context) {
    const struct compare_stage *stage = context;
    uint64_t edges = evaluator_totals(stage->engine->evaluator)->new_edges - stage->edges_before;
    return !evaluator_stopped(stage->engine->evaluator) &&
           clock_now(stage->engine->clock) <
               stage->deadline_ns + edges * stage->budget_ns / FINDS_PER_BUDGET;
}

/* A run that did not finish has an empty log. */
static struct logged_run log_run(struct compare_stage *stage, struct trial *trial,
                                 struct bytes input) {
    trial_run(trial, stage->engine, attempt_of(stage, "compare", EXEC_LOG_COMPARES), input);
    return (struct logged_run){input, trial->compares, trial->compare_count};
}

static size_t edges_lost(void *context, struct bytes variant) {
    struct compare_stage *stage = context;
    trial_run(&stage->variant, stage->engine, attempt_of(stage, "probe", 0), variant);
    return trial_edges_lost(&stage->plain, &stage->variant);
}

static struct oracle oracle_of(struct compare_stage *stage) {
    return (struct oracle){edges_lost, has_time, stage};
}

static struct bytes base_of(const struct compare_stage *stage, const struct patch *patch) {
    struct bytes plain = stage->entry->input;
    return patch->on_coloured ? (struct bytes){stage->coloured, plain.size} : plain;
}

/* Solves a chain of compares, such as a string compared letter by letter, where the single
 * steps bring no new coverage and so would not be queued. */
static void follow_lead(struct compare_stage *stage, struct patch patch) {
    struct bytes input = base_of(stage, &patch);
    for (int step = 0; step < STEPS_PER_LEAD; step++) {
        size_t size = patch_apply(&patch, input, stage->scratch,
                                  evaluator_max_size(stage->engine->evaluator));
        input = (struct bytes){stage->scratch, size};
        if (!size || !solver_follow(stage->solver, log_run(stage, &stage->variant, input), &patch))
            return;
    }
}

static void note_find(void *context, const struct exec_result *run, uint64_t number,
                      const struct news *news) {
    (void)run;
    const struct compare_stage *stage = context;
    if (news->coverage != NOVELTY_NONE)
        solver_note_find(stage->solver, &stage->study->patches[number]);
}

static void try_patches(struct compare_stage *stage, const struct study *study) {
    struct evaluator *evaluator = stage->engine->evaluator;
    const struct insight *insight = &stage->insights[stage->entry->id];
    bool followed[SOLVER_PATCH_LIMIT] = {0};
    for (size_t i = 0, leads = 0; i < study->patch_count && leads < LEADS_PER_STUDY; i++) {
        if (study->patches[i].leads_on && (leads == 0 || has_time(stage))) {
            uint64_t finds = count_finds(stage);
            follow_lead(stage, study->patches[i]);
            if (count_finds(stage) != finds)
                solver_note_find(stage->solver, &study->patches[i]);
            followed[i] = true;
            leads++;
        }
    }
    struct attempt attempt = attempt_of(stage, "compare", 0);
    attempt.listen = note_find;
    attempt.context = stage;
    stage->study = study;
    evaluator_begin(evaluator, &attempt);
    size_t i = 0;
    for (; i < study->patch_count && (i < 16 || has_time(stage)); i++) {
        const struct patch *patch = &study->patches[i];
        struct bytes base = base_of(stage, patch);
        if (followed[i])
            continue;
        size_t room = MIN(patch_size_limit(patch, base) + insight->length_count,
                          evaluator_max_size(evaluator));
        uint8_t *mutant = evaluator_reserve(evaluator, room);
        size_t size = patch_apply(patch, base, mutant, room);
        if (size && size != base.size)
            size = lengths_follow(insight->lengths, insight->length_count, &patch->change, 1,
                                  mutant, size, room);
        if (size)
            evaluator_commit(evaluator, size, i);
    }
    evaluator_end(evaluator);
    if (i < study->patch_count)
        solver_note_cut(stage->solver, i);
}

static bool can_afford_descent(const struct compare_stage *stage) {
    uint64_t spent_ns = evaluator_totals(stage->engine->evaluator)->spent_ns[ACTIVITY_COMPARE];
    return stage->descents_ns < DESCENT_HEAD_START_NS + spent_ns / 100 * DESCENT_SHARE;
}

/* A descent that is cut short is worth nothing, so each has the time of several studies. */
static void solve_riddles(struct compare_stage *stage, const struct study *study) {
    const struct engine *engine = stage->engine;
    struct bytes input = stage->entry->input;
    for (size_t i = 0; i < study->riddle_count && can_afford_descent(stage); i++) {
        const struct side *riddle = &study->riddles[i];
        uint64_t start_ns = clock_now(engine->clock);
        struct attempt attempt = attempt_of(stage, "descent", 0);
        attempt.deadline_ns = start_ns + DESCENT_STUDIES * stage->budget_ns;
        solver_note_descent(stage->solver, riddle);
        if (watch_begin(&stage->watch, engine, attempt, input, riddle->compare))
            descend(input, stage->coloured, riddle->compare, watch_gauge(&stage->watch),
                    stage->scratch);
        stage->descents_ns += clock_now(engine->clock) - start_ns;
    }
}

static void try_coloured(struct compare_stage *stage, struct logged_run plain,
                         size_t unclear_count) {
    if (!colour(plain.input, stage->coloured, oracle_of(stage),
                16 + COLOUR_RUNS_PER_GOAL * unclear_count, stage->engine->rng))
        return;
    struct bytes coloured = {stage->coloured, plain.input.size};
    const struct study *study =
        solver_study_coloured(stage->solver, plain, log_run(stage, &stage->variant, coloured));
    try_patches(stage, study);
    solve_riddles(stage, study);
}

static struct insight *insight_of(struct compare_stage *stage, uint32_t id) {
    stage->insights =
        grow(stage->insights, &stage->insight_capacity, id + 1, sizeof *stage->insights);
    while (stage->insight_count <= id)
        stage->insights[stage->insight_count++] = (struct insight){0};
    return &stage->insights[id];
}

static void keep_insight(struct compare_stage *stage, const struct study *study,
                         struct insight *insight) {
    struct bytes input = stage->entry->input;
    struct length_fields fields;
    sizing_find(&stage->sizing, input, study->suspects, study->suspect_count, oracle_of(stage),
                stage->scratch, evaluator_max_size(stage->engine->evaluator), &fields);
    free(insight->hot);
    free(insight->lengths);
    insight->input_size = input.size;
    insight->hot = xmemdup(study->hot, study->hot_count * sizeof *study->hot);
    insight->hot_count = (uint16_t)study->hot_count;
    insight->lengths = xmemdup(fields.items, fields.count * sizeof *fields.items);
    insight->length_count = (uint16_t)fields.count;
}

/* More effort makes the solver retry compares that it has tried before. That pays on a fast
 * entry, and on one that is studied again, whose untried compares are used up. */
static uint32_t effort_for(const struct entry *entry, uint32_t studies) {
    return (entry->cost_ns < 100000 ? 3 : 2) + studies;
}

void compare_stage_run(struct compare_stage *stage, const struct entry *entry, uint64_t budget_ns) {
    stage->entry = entry;
    stage->budget_ns = budget_ns;
    stage->edges_before = evaluator_totals(stage->engine->evaluator)->new_edges;
    stage->deadline_ns = clock_now(stage->engine->clock) + budget_ns;
    struct insight *insight = insight_of(stage, entry->id);
    uint32_t effort = effort_for(entry, insight->studies++);
    struct logged_run plain = log_run(stage, &stage->plain, entry->input);
    if (!stage->plain.finished)
        return;
    operands_add(stage->engine->operands, plain.compares, plain.compare_count);
    sum_search_run(stage->sums, attempt_of(stage, "probe", 0), plain);
    const struct study *study = solver_study(stage->solver, plain, effort);
    keep_insight(stage, study, insight);
    try_patches(stage, study);
    if (study->unclear_count && has_time(stage))
        try_coloured(stage, plain, study->unclear_count);
}

uint32_t compare_stage_studies(const struct compare_stage *stage, const struct entry *entry) {
    return entry->id < stage->insight_count ? stage->insights[entry->id].studies : 0;
}

void compare_stage_inform(const struct compare_stage *stage, const struct entry *entry,
                          struct havoc_sources *sources) {
    if (entry->id >= stage->insight_count)
        return;
    const struct insight *insight = &stage->insights[entry->id];
    if (insight->input_size != entry->input.size)
        return;
    sources->hot = insight->hot;
    sources->hot_count = insight->hot_count;
    sources->lengths = insight->lengths;
    sources->length_count = insight->length_count;
}
