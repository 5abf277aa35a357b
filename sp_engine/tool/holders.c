#include "sp_engine/tool/holders.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/state/tables.h"
#include "sp_engine/store/checkpoint.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define SLOTS (1U << 18)
#define POOL_BYTE_LIMIT (256U << 20)

/* Where an input is: in a file of the corpus, in the pool, or already written. */
struct holder {
    bool *chosen;
    struct bytes pooled;
};

struct survey {
    const struct holder_search *search;
    struct holder_counts counts;
    struct tables *tables;
    struct names written;
    size_t written_capacity;
    bool sources_done[SP_CELL_SOURCES];

    /* Of the feedback in hand. */
    enum sp_cell_source source;
    struct holder *running; /* By the order in which they run. */
    struct sp_cell_best best[SLOTS];
    struct holder holders[SLOTS];
};

static void take_cells(void *context, size_t number, const struct exec_result *result) {
    struct survey *survey = context;
    struct holder holder = survey->running[number];
    if (holder.pooled.data && result->outcome != EXEC_OK)
        return;
    for (size_t i = 0; i < result->cell_count; i++) {
        const struct sp_cell *cell = &result->cells[i];
        struct sp_cell_best *best = sp_cell_find(survey->best, SLOTS - 1, cell->key);
        if (cell->source != survey->source || !best || (best->key && cell->value <= best->value))
            continue;
        *best = (struct sp_cell_best){.key = cell->key, .value = cell->value};
        survey->holders[best - survey->best] = holder;
    }
}

/* The first input to reach a cell holds it. So those that are kept anyway run first,
 * and then the longest, which pass through the states of many shorter ones. */
static void run_files(struct survey *survey) {
    const struct holder_search *search = survey->search;
    size_t room = search->paths->count + survey->written.count;
    struct names paths = {.items = xcalloc(room, sizeof(char *))};
    survey->running = xcalloc(room, sizeof *survey->running);
    for (size_t i = 0; i < survey->written.count; i++)
        paths.items[paths.count++] = survey->written.items[i];
    for (int chosen = true; chosen >= false; chosen--)
        for (size_t i = search->paths->count; i--;)
            if (!search->unfit[i] && search->chosen[i] == chosen) {
                survey->running[paths.count].chosen = &search->chosen[i];
                paths.items[paths.count++] = search->paths->items[i];
            }
    session_run_files(search->ex, &paths, 0, take_cells, survey);
    free(survey->running);
    free(paths.items);
}

static int longest_first(const void *left, const void *right) {
    const struct bytes *a = &((const struct holder *)left)->pooled;
    const struct bytes *b = &((const struct holder *)right)->pooled;
    return a->size != b->size ? (a->size < b->size ? 1 : -1) : memcmp(a->data, b->data, a->size);
}

static void run_pool(struct survey *survey, const struct pool *pool) {
    size_t count = pool_count(pool);
    survey->running = xcalloc(count + 1, sizeof *survey->running);
    for (uint32_t i = 0; i < count; i++)
        survey->running[i].pooled = pool_cell(pool, i)->input;
    qsort(survey->running, count, sizeof *survey->running, longest_first);
    struct session_batch batch = {
        .ex = survey->search->ex, .on_result = take_cells, .context = survey};
    for (size_t i = 0; i < count; i++)
        if (survey->running[i].pooled.size <= SESSION_FILE_LIMIT &&
            (!i || longest_first(&survey->running[i - 1], &survey->running[i]) != 0))
            session_add(&batch, i, survey->running[i].pooled);
    session_flush(&batch);
    free(survey->running);
}

/* Named by its content, so that one that holds many cells is written once. */
static void write_pooled(struct survey *survey, struct bytes input) {
    const char *dir = survey->search->output_dir;
    char name[32];
    snprintf(name, sizeof name, "state-%016" PRIx64, (uint64_t)XXH3_64bits(input.data, input.size));
    if (disk_has(dir, name))
        return;
    disk_replace(dir, name, input);
    struct names *written = &survey->written;
    written->items =
        grow(written->items, &survey->written_capacity, written->count + 1, sizeof(char *));
    written->items[written->count++] = xformat("%s/%s", dir, name);
}

static void survey_feedback(struct survey *survey, struct feedback *feedback) {
    /* The target tells only of cells that are news to it, so it must know none. */
    struct feedback blank = *feedback;
    blank.pool = NULL;
    feedback_arm(&blank, tables_catalog(survey->tables), survey->search->ex);
    survey->source = feedback->identity.source;
    survey->sources_done[survey->source] = true;
    memset(survey->best, 0, sizeof survey->best);
    run_files(survey);
    run_pool(survey, feedback->pool);

    size_t cells_before = survey->counts.cells;
    for (size_t slot = 0; slot < SLOTS; slot++) {
        const struct holder *holder = &survey->holders[slot];
        if (!survey->best[slot].key)
            continue;
        survey->counts.cells++;
        if (holder->chosen)
            *holder->chosen = true;
        else if (holder->pooled.data)
            write_pooled(survey, holder->pooled);
    }
    survey->counts.feedbacks += survey->counts.cells > cells_before;
}

/* One whose variable has gone is stale, and is passed over. */
static void take_feedback(void *context, struct feedback *feedback) {
    struct survey *survey = context;
    for (int i = 0; i < feedback->identity.plan.variable_count; i++) {
        feedback->variables[i] = tables_find(survey->tables, feedback->identity.variables[i]);
        if (feedback->variables[i] == NO_VARIABLE)
            return;
    }
    if (feedback->pool)
        survey_feedback(survey, feedback);
}

static void survey_checkpoint(struct survey *survey) {
    struct executor *ex = survey->search->ex;
    for (uint32_t i = 0; i < exec_info(ex)->unit_count; i++) {
        struct exec_unit unit = exec_unit(ex, i);
        tables_add(survey->tables, unit.table, unit.site_count, NULL);
    }
    struct checkpoint_head *head = xcalloc(1, sizeof *head);
    const char *problem =
        checkpoint_read(survey->search->checkpoint, head,
                        &(struct checkpoint_reader){POOL_BYTE_LIMIT, take_feedback, survey, NULL});
    if (problem)
        die("Cannot use the checkpoint '%s': %s.\n  Resume its campaign to have it written anew.",
            survey->search->checkpoint, problem);
    free(head);
}

struct holder_counts holders_choose(const struct holder_search *search) {
    struct survey *survey = xcalloc(1, sizeof *survey);
    survey->search = search;
    survey->tables = tables_new();
    if (search->checkpoint)
        survey_checkpoint(survey);
    for (int source = SP_CELL_MARK; source < SP_CELL_SOURCES; source++)
        if (!survey->sources_done[source])
            survey_feedback(
                survey, &(struct feedback){.identity = feedback_identity_of_annotations(source)});
    struct holder_counts counts = survey->counts;
    counts.files_written = survey->written.count;
    names_free(&survey->written);
    tables_free(survey->tables);
    free(survey);
    return counts;
}
