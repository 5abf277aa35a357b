#include "sp_engine/corpus/entries.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <math.h>

struct standing {
    const struct entry *entry;
    double spent_ns, yield;
    double priority;
};

struct entry_schedule {
    struct queue *queue;
    struct standing *heap; /* The highest priority first. */
    size_t count, capacity;
    uint32_t entries_seen;
    uint64_t ns_until_ranking;
};

struct entry_schedule *entry_schedule_new(struct queue *queue) {
    struct entry_schedule *schedule = xcalloc(1, sizeof *schedule);
    schedule->queue = queue;
    return schedule;
}

void entry_schedule_free(struct entry_schedule *schedule) {
    if (schedule)
        free(schedule->heap);
    free(schedule);
}

static double promise_of(const struct entry_schedule *schedule, const struct entry *entry) {
    if (entry->favoured)
        return FAVOURED_PROMISE + sqrt(entry->rarity);
    /* Together, unfavoured entries get no more than the least that the favoured ones have. */
    const struct queue_counts *counts = queue_counts(schedule->queue);
    return MIN(UNFAVOURED_PROMISE, FAVOURED_PROMISE * (counts->favoured + 1) / counts->usable);
}

static void rate(const struct entry_schedule *schedule, struct standing *standing) {
    const struct entry *entry = standing->entry;
    double promise =
        promise_of(schedule, entry) + entry->pull * queue_counts(schedule->queue)->favoured;
    uint64_t assumed_ns = ASSUMED_MUTANTS * entry->cost_ns;
    if (entry->favoured)
        assumed_ns = MIN(assumed_ns, MOST_ASSUMED_NS + entry->cost_ns);
    standing->priority =
        promise * (1 + sqrt(standing->yield)) / (standing->spent_ns + (double)assumed_ns);
}

static void sink(struct entry_schedule *schedule, size_t at) {
    struct standing *heap = schedule->heap, moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < schedule->count; at = child) {
        child += child + 1 < schedule->count && heap[child + 1].priority > heap[child].priority;
        if (heap[child].priority <= moving.priority)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void insert(struct entry_schedule *schedule, const struct entry *entry) {
    struct standing standing = {.entry = entry};
    rate(schedule, &standing);
    size_t at = schedule->count++;
    struct standing *heap = schedule->heap =
        grow(schedule->heap, &schedule->capacity, schedule->count, sizeof standing);
    for (; at > 0 && heap[(at - 1) / 2].priority < standing.priority; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = standing;
}

static void rank_anew(struct entry_schedule *schedule) {
    size_t steps = queue_choose_favoured(schedule->queue);
    if (!steps)
        return;
    for (size_t i = schedule->count; i-- > 0;) {
        rate(schedule, &schedule->heap[i]);
        sink(schedule, i);
    }
    /* A step misses the cache, so it counts as two chores. */
    schedule->ns_until_ranking = 2 * NS_PER_CHORE * (steps + 8 * schedule->count);
}

const struct entry *entry_schedule_pick(struct entry_schedule *schedule) {
    while (schedule->entries_seen < queue_counts(schedule->queue)->usable) {
        const struct entry *entry = queue_usable(schedule->queue, schedule->entries_seen++);
        if (entry->input.size)
            insert(schedule, entry);
    }
    if (schedule->ns_until_ranking == 0)
        rank_anew(schedule);
    return queue_get(schedule->queue, schedule->heap[0].entry->id);
}

void entry_schedule_settle(struct entry_schedule *schedule, struct turn_result result) {
    struct standing *standing = &schedule->heap[0];
    standing->spent_ns += (double)result.spent_ns;
    standing->yield = YIELD_KEPT_PER_TURN * standing->yield + (double)result.new_edges +
                      COUNT_FIND_WORTH * (double)result.new_counts;
    rate(schedule, standing);
    sink(schedule, 0);
    schedule->ns_until_ranking -= MIN(result.spent_ns, schedule->ns_until_ranking);
}
