#include "sp_engine/store/journal.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/store/appender.h"
#include "sp_engine/store/records.h"

#include <xxhash.h>

/* disk_sweep() removes it after a kill. file_replace() cannot pick it, as no process has id 0. */
#define DRAFT_NAME ".partial.0"
/* A save stops copying feedbacks to the draft at this size, which takes some tens of ms. */
#define COPY_PER_SAVE (8 << 20)
/* The bytes by which the file may exceed its live data. The least spares a small file from being
 * replaced all the time; the most keeps a huge one within the sections that a reader takes. */
#define LEAST_SLACK (1 << 20)
#define MOST_SLACK (256 << 20)
#define FEEDBACK_SECTION_SIZE 200 /* Roughly. */

enum target { TO_FILE = 1, TO_DRAFT = 2 };

/* What the last save knew of a feedback. */
struct entry {
    uint64_t id;
    uint64_t hash; /* Of its own section. */
    bool has_cells, in_draft;
};

struct journal {
    char *dir;
    struct appender file, draft;
    struct packer packed;  /* Sections on their way to one file or both. */
    struct entry *entries; /* Sorted by id. */
    size_t entry_count;
    uint64_t labels_hash;
};

struct journal *journal_new(const char *dir) {
    struct journal *journal = xcalloc(1, sizeof *journal);
    journal->dir = xstrdup(dir);
    journal->file = (struct appender){journal->dir, .name = CHECKPOINT_NAME};
    journal->draft = (struct appender){journal->dir, .name = DRAFT_NAME};
    journal->entries = xcalloc(1, sizeof *journal->entries);
    return journal;
}

void journal_free(struct journal *journal) {
    if (journal->draft.size)
        disk_remove(journal->dir, DRAFT_NAME);
    free(journal->entries);
    free(journal->dir);
    free(journal);
}

/* Writes what has been packed to those of the targets that exist. */
static void emit(struct journal *journal, unsigned targets) {
    struct bytes sections = {journal->packed.data, journal->packed.size};
    if (targets & TO_FILE && journal->file.size)
        appender_add(&journal->file, sections);
    if (targets & TO_DRAFT && journal->draft.size)
        appender_add(&journal->draft, sections);
    journal->packed.size = 0;
}

/* Whether what has been packed differs from what `*hash` was taken of, which it updates. */
static bool packed_is_news(const struct journal *journal, uint64_t *hash) {
    uint64_t before = *hash;
    *hash = XXH3_64bits(journal->packed.data, journal->packed.size);
    return *hash != before;
}

/* Stamps wrap around, but their distance from the pool's own does not. */
static uint32_t age_of(const struct pool *pool, uint32_t cell) {
    return pool_stamp(pool) - pool_cell(pool, cell)->stamp;
}

static int oldest_first(const void *left, const void *right, void *pool) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint32_t first = age_of(pool, a), second = age_of(pool, b);
    return first != second ? ORDER(second, first) : ORDER(a, b);
}

/* Writes the cells that are held by the pool's last `inputs` inputs. Cells with the same stamp have
 * the same input, so sorting by age also brings those together. */
static void emit_cells(struct journal *journal, const struct feedback *feedback, uint32_t inputs,
                       unsigned targets) {
    if (!inputs || !targets)
        return;
    struct pool *pool = feedback->pool;
    uint32_t *cells = xrealloc(NULL, pool_count(pool) + 1, sizeof *cells), count = 0;
    for (uint32_t i = 0; i < pool_count(pool); i++)
        if (age_of(pool, i) < inputs)
            cells[count++] = i;
    qsort_r(cells, count, sizeof *cells, oldest_first, pool);
    for (uint32_t done = 0; done < count;) {
        done += pack_cells(&journal->packed, feedback, cells + done, count - done);
        emit(journal, targets);
    }
    free(cells);
}

static void emit_whole(struct journal *journal, const struct feedback *feedback, unsigned targets) {
    pack_feedback(&journal->packed, feedback);
    pack_new_pool(&journal->packed, feedback);
    emit(journal, targets);
    emit_cells(journal, feedback, UINT32_MAX, targets);
}

static int by_id(const void *left, const void *right) {
    return ORDER(((const struct entry *)left)->id, ((const struct entry *)right)->id);
}

/* Brings the files that have this feedback up to date, and returns its new entry. */
static struct entry emit_changes(struct journal *journal, const struct feedback *feedback) {
    struct entry entry = {.id = feedback->id};
    const struct entry *last =
        bsearch(&entry, journal->entries, journal->entry_count, sizeof entry, by_id);
    if (last)
        entry = *last;
    const struct pool *pool = feedback->pool;
    unsigned targets = (journal->file.size ? TO_FILE : 0) | (entry.in_draft ? TO_DRAFT : 0);
    /* A pool that was never saved has taken the place of the one in the file, if there was one. */
    bool whole = !last || (entry.has_cells && !pool_saved_stamp(pool));
    pack_feedback(&journal->packed, feedback);
    emit(journal, packed_is_news(journal, &entry.hash) && !whole ? targets : 0);
    if (whole)
        emit_whole(journal, feedback, targets);
    else
        emit_cells(journal, feedback, pool_stamp(pool) - pool_saved_stamp(pool), targets);
    pool_mark_saved(feedback->pool);
    entry.has_cells = pool_count(pool) > 0;
    return entry;
}

static bool is_outgrown(const struct journal *journal, const struct feedback *const *feedbacks,
                        size_t count, struct label_list labels) {
    uint64_t live = labels.count * sizeof *labels.items;
    for (size_t i = 0; i < count; i++)
        live += FEEDBACK_SECTION_SIZE + pool_bytes(feedbacks[i]->pool);
    return journal->file.size > live + MIN(MAX(live, LEAST_SLACK), MOST_SLACK);
}

/* Copies whole feedbacks until `budget` bytes are spent. Returns whether the draft has them all. */
static bool extend_draft(struct journal *journal, const struct feedback *const *feedbacks,
                         struct entry *entries, size_t count, uint64_t budget) {
    uint64_t start = journal->draft.size;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].in_draft)
            continue;
        if (journal->draft.size - start >= budget)
            return false;
        emit_whole(journal, feedbacks[i], TO_DRAFT);
        entries[i].in_draft = true;
    }
    return true;
}

void journal_save(struct journal *journal, const struct checkpoint_head *head,
                  const struct feedback *const *feedbacks, size_t count, struct label_list labels) {
    struct appender *file = &journal->file, *draft = &journal->draft;
    bool has_file = appender_reopen(file), had_draft = appender_reopen(draft);
    for (size_t i = 0; i < journal->entry_count; i++)
        journal->entries[i].in_draft &= had_draft;
    if (!had_draft && (!has_file || is_outgrown(journal, feedbacks, count, labels)))
        appender_create(draft);

    uint64_t start = file->size;
    pack_head(&journal->packed, head);
    emit(journal, TO_FILE | TO_DRAFT);
    pack_labels(&journal->packed, labels);
    bool relabelled = packed_is_news(journal, &journal->labels_hash);
    emit(journal, (relabelled ? TO_FILE : 0) | (relabelled || !had_draft ? TO_DRAFT : 0));
    struct entry *entries = xcalloc(count + 1, sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = emit_changes(journal, feedbacks[i]);
    if (has_file)
        appender_commit(file);

    if (draft->size) {
        /* The draft must keep up with the file, and cannot wait at all if there is no file. */
        uint64_t budget = has_file ? MAX(COPY_PER_SAVE, file->size - start) : UINT64_MAX;
        bool complete = extend_draft(journal, feedbacks, entries, count, budget);
        appender_commit(draft);
        if (complete) {
            disk_move(journal->dir, DRAFT_NAME, journal->dir, CHECKPOINT_NAME);
            file->size = draft->size;
            draft->size = 0;
        }
    }
    qsort(entries, count, sizeof *entries, by_id);
    free(journal->entries);
    journal->entries = entries;
    journal->entry_count = count;
    free(journal->packed.data);
    journal->packed = (struct packer){0};
}
