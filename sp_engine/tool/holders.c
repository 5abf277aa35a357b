#include "sp_engine/tool/holders.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_engine/tool/leads.h"

#include <math.h>
#include <string.h>

#define SLOTS (1U << 18)

/* Inferred states may add one file to this many that are kept anyway, and no more than were
 * dropped, so that a corpus does not grow from one reduction to the next. */
#define FILES_PER_STATE_FILE 4
/* A small program needs few files for its edges, and may have all its depth in its states. */
#define LEAST_ALLOWANCE 16
/* Of a pool's inputs only so many are run: those with the highest values, then the newest. */
#define POOL_INPUT_LIMIT 1024

/* An input that could be kept: a file of the corpus, or one from a pool. */
struct holder {
    bool *chosen; /* NULL if it is pooled. */
    struct bytes pooled;
    size_t cells; /* That it was the first to reach, at their best value. */
    uint64_t top; /* The highest of those values. */
};

struct survey {
    const struct holder_search *search;
    struct tables *tables;
    struct pooled_inputs taken;
    size_t taken_capacity;

    /* Of the feedback in hand. */
    struct feedback feedback;
    struct holder *running; /* By number in the current run; NULL for inputs that are kept. */
    struct sp_cell_best best[SLOTS];
    struct holder *holders[SLOTS];
};

static void take_cells(void *context, size_t number, const struct exec_result *result) {
    struct survey *survey = context;
    struct holder *holder = survey->running ? &survey->running[number] : NULL;
    if (holder && !holder->chosen && (result->outcome != EXEC_OK || result->rejected))
        return;
    for (size_t i = 0; i < result->cell_count; i++) {
        const struct sp_cell *cell = &result->cells[i];
        struct sp_cell_best *best = sp_cell_find(survey->best, SLOTS - 1, cell->key);
        if (cell->source != survey->feedback.identity.source || !best ||
            (best->key && cell->value <= best->value))
            continue;
        *best = (struct sp_cell_best){.key = cell->key, .value = cell->value};
        survey->holders[best - survey->best] = holder;
    }
}

static void arm(void *context, struct executor *ex) {
    const struct survey *survey = context;
    feedback_arm(&survey->feedback, tables_catalog(survey->tables), ex);
}

static int most_advanced_first(const void *left, const void *right, void *context) {
    const struct sp_cell_best *bests = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return bests[a].value != bests[b].value ? ORDER(bests[b].value, bests[a].value) : ORDER(b, a);
}

static int longest_first(const void *left, const void *right) {
    const struct bytes *a = left, *b = right;
    return a->size != b->size ? ORDER(b->size, a->size) : memcmp(a->data, b->data, a->size);
}

/* Fills `inputs`, which has room for POOL_INPUT_LIMIT, and returns their number. */
static size_t list_pool(const struct pool *pool, struct bytes *inputs) {
    uint32_t cells = pool_count(pool), *order = xcalloc(cells + 1, sizeof *order);
    for (uint32_t i = 0; i < cells; i++)
        order[i] = i;
    qsort_r(order, cells, sizeof *order, most_advanced_first, (void *)pool_bests(pool));
    size_t count = 0;
    for (uint32_t i = 0; i < cells && count < POOL_INPUT_LIMIT; i++) {
        struct bytes input = pool_cell(pool, order[i])->input;
        size_t at = count;
        while (at && inputs[at - 1].data != input.data)
            at--;
        if (!at && input.size)
            inputs[count++] = input;
    }
    free(order);
    qsort(inputs, count, sizeof *inputs, longest_first);
    return count;
}

/* Longest first. `holders` may be NULL. The caller frees the list but not the paths. */
static struct names list_files(const struct holder_search *search, bool chosen,
                               struct holder *holders) {
    struct names paths = {.items = xcalloc(search->paths->count, sizeof(char *))};
    for (size_t i = search->paths->count; i--;) {
        if (search->unfit[i] || search->chosen[i] != chosen)
            continue;
        if (holders)
            holders[paths.count].chosen = &search->chosen[i];
        paths.items[paths.count++] = search->paths->items[i];
    }
    return paths;
}

/* The first input to reach a cell holds it. So those that are kept anyway run first, and of the
 * others the longest, which pass through the states of many shorter ones. A pool's inputs come
 * before the files because they are cut to what their states need. Returns the holders' number. */
static size_t run_all(struct survey *survey, const struct pool *pool, struct holder *holders) {
    struct runner *runner = survey->search->runner;
    struct bytes pooled[POOL_INPUT_LIMIT];
    size_t pooled_count = list_pool(pool, pooled);
    for (size_t i = 0; i < pooled_count; i++)
        holders[i].pooled = pooled[i];
    struct names kept = list_files(survey->search, true, NULL);
    struct names others = list_files(survey->search, false, holders + pooled_count);
    struct progress progress =
        progress_begin(stdout, kept.count + survey->taken.count + pooled_count + others.count);
    const struct runner_job job = {0, take_cells, survey, &progress};

    runner_on_start(runner, arm, survey);
    survey->running = NULL;
    runner_run_files(runner, &kept, &job);
    runner_run_inputs(runner, survey->taken.items, survey->taken.count, &job);
    survey->running = holders;
    runner_run_inputs(runner, pooled, pooled_count, &job);
    survey->running = holders + pooled_count;
    runner_run_files(runner, &others, &job);
    runner_on_start(runner, NULL, NULL);
    free(kept.items);
    free(others.items);
    return pooled_count + others.count;
}

static int most_useful_first(const void *left, const void *right, void *context) {
    const struct holder *holders = context;
    size_t i = *(const size_t *)left, k = *(const size_t *)right;
    const struct holder *a = &holders[i], *b = &holders[k];
    if (a->top != b->top)
        return ORDER(b->top, a->top);
    return a->cells != b->cells ? ORDER(b->cells, a->cells) : ORDER(i, k);
}

static void keep(struct survey *survey, const struct holder *holder) {
    struct pooled_inputs *taken = &survey->taken;
    if (holder->chosen) {
        *holder->chosen = true;
        return;
    }
    taken->items =
        grow(taken->items, &survey->taken_capacity, taken->count + 1, sizeof *taken->items);
    taken->items[taken->count++] =
        (struct bytes){xmemdup(holder->pooled.data, holder->pooled.size), holder->pooled.size};
}

/* Keeps up to `limit` more inputs for the feedback, and returns how many. */
static size_t survey_feedback(struct survey *survey, const struct feedback *feedback,
                              size_t limit) {
    /* The target tells only of cells that are news to it, so it must know none. */
    survey->feedback = *feedback;
    survey->feedback.pool = NULL;
    memset(survey->best, 0, sizeof survey->best);
    struct holder *holders =
        xcalloc(POOL_INPUT_LIMIT + survey->search->paths->count, sizeof *holders);
    size_t count = run_all(survey, feedback->pool, holders), cells = 0, reached = 0;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        struct holder *holder = survey->holders[slot];
        if (!survey->best[slot].key)
            continue;
        cells++;
        reached += !holder;
        if (holder) {
            holder->cells++;
            holder->top = MAX(holder->top, survey->best[slot].value);
        }
    }
    size_t *order = xcalloc(count + 1, sizeof *order), useful = 0;
    for (size_t i = 0; i < count; i++)
        if (holders[i].cells)
            order[useful++] = i;
    qsort_r(order, useful, sizeof *order, most_useful_first, holders);
    size_t added = MIN(useful, limit);
    for (size_t i = 0; i < added; i++) {
        keep(survey, &holders[order[i]]);
        reached += holders[order[i]].cells;
    }
    if (cells) {
        char *name = escape_to_utf8(*feedback->name ? feedback->name : "unnamed");
        printf("    %s: %zu more files; %s%zu of %zu states are kept.\n", name, added,
               reached < cells ? "at least " : "", reached, cells);
        free(name);
    }
    free(order);
    free(holders);
    return added;
}

static size_t allowance(const struct survey *survey) {
    const struct holder_search *search = survey->search;
    size_t kept = survey->taken.count;
    for (size_t i = 0; i < search->paths->count; i++)
        kept += search->chosen[i];
    size_t dropped = search->paths->count - MIN(kept, search->paths->count);
    return MAX(LEAST_ALLOWANCE, MIN(kept / FILES_PER_STATE_FILE, dropped));
}

static double weight_of(const struct feedback *feedback) {
    return 1 + (double)feedback->account.spent_ns;
}

/* Each gets files as it got time, and what one does not use is left for those after it. */
static void survey_leads(struct survey *survey, const struct leads *leads) {
    size_t left = allowance(survey);
    printf("[*] Keeping up to %zu files for the %zu leading feedbacks of %zu.\n", left,
           leads->count, leads->tried);
    for (size_t i = 0; i < leads->count && left; i++) {
        double weights = 0;
        for (size_t k = i; k < leads->count; k++)
            weights += weight_of(&leads->feedbacks[k]);
        double share = ceil((double)left * weight_of(&leads->feedbacks[i]) / weights);
        left -= survey_feedback(survey, &leads->feedbacks[i], MIN((size_t)share, left));
    }
}

struct pooled_inputs holders_choose(const struct holder_search *search) {
    struct survey *survey = xcalloc(1, sizeof *survey);
    survey->search = search;
    survey->tables = tables_new();
    struct executor *ex = runner_executor(search->runner);
    for (uint32_t i = 0; search->checkpoints.count && i < exec_info(ex)->unit_count; i++) {
        struct exec_unit unit = exec_unit(ex, i);
        tables_add(survey->tables, unit.table, unit.site_count, NULL);
    }
    puts("[*] Looking for states.");
    fflush(stdout);
    struct leads leads;
    leads_read(&leads, &search->checkpoints, survey->tables);
    const struct feedback annotated[] = {
        {feedback_identity_of_annotations(SP_CELL_MAX), .name = "IJON_MAX", .pool = leads.maxima},
        {feedback_identity_of_annotations(SP_CELL_MARK), .name = "IJON_SET"},
    };
    for (size_t i = 0; i < ARRAY_LEN(annotated); i++)
        survey_feedback(survey, &annotated[i], SIZE_MAX);
    if (leads.count)
        survey_leads(survey, &leads);
    else if (leads.tried)
        note("None of the campaign's %zu feedbacks is kept: they are noise, or this build of the "
             "target lacks their variables.",
             leads.tried);
    struct pooled_inputs taken = survey->taken;
    leads_free(&leads);
    tables_free(survey->tables);
    free(survey);
    return taken;
}
