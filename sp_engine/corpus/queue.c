#include "sp_engine/corpus/queue.h"

#include "sp_abi/observation.h"
#include "sp_base/alloc.h"
#include "sp_engine/corpus/spool.h"
#include "sp_engine/schedule/tuning.h"

#include <math.h>

/* The queues of most campaigns fit in this, and never touch the spool's files. */
#define INPUT_MEMORY_BUDGET ((size_t)64 << 20)

struct queue {
    struct spool *inputs;
    struct queue_counts counts;
    double log_cost_sum; /* Over the usable entries. */
    struct entry **entries, **usable;
    size_t entry_capacity, usable_capacity;
    uint32_t *known_edges; /* In the order found. */
    size_t known_count, known_capacity;
    struct pulled {
        const struct entry *entry;
        double sum; /* Of its pull and those before it. */
    } * pulled;
    size_t pulled_count, pulled_capacity;
    unsigned sample_percent;
    bool changed;
    uint32_t round; /* Times that the favoured entries have been chosen. */
    struct edge_owner {
        uint32_t cheapest; /* An id plus 1. */
        uint32_t covered_in_round;
        uint32_t entries; /* That reach the edge. */
    } owners[SP_COUNTER_LIMIT];
};

struct queue *queue_new(const char *spool_dir) {
    struct queue *queue = xcalloc(1, sizeof *queue);
    queue->inputs = spool_new(spool_dir, INPUT_MEMORY_BUDGET);
    return queue;
}

void queue_free(struct queue *queue) {
    if (!queue)
        return;
    for (uint32_t id = 0; id < queue->counts.entries; id++) {
        spool_discard(queue->inputs, queue->entries[id]->input);
        free(queue->entries[id]->edges);
        free(queue->entries[id]);
    }
    spool_free(queue->inputs);
    free(queue->entries);
    free(queue->usable);
    free(queue->known_edges);
    free(queue->pulled);
    free(queue);
}

void queue_skip(struct queue *queue) {
    struct entry *entry = xcalloc(1, sizeof *entry);
    entry->id = queue->counts.entries++;
    queue->entries = grow(queue->entries, &queue->entry_capacity, entry->id + 1, sizeof(void *));
    queue->entries[entry->id] = entry;
}

static void set_favoured(struct queue *queue, struct entry *entry, bool favoured) {
    int change = favoured - entry->favoured;
    entry->favoured = favoured;
    queue->counts.favoured += change;
    queue->counts.pending_favoured += entry->turns ? 0 : change;
}

static double price(const struct entry *entry) {
    return (double)entry->cost_ns * (double)entry->input.size;
}

static double rarity(const struct queue *queue, const struct entry *entry) {
    float sum = 0;
    for (uint32_t i = 0; i < entry->edge_count; i++)
        sum += 1.0F / (float)queue->owners[entry->edges[i]].entries;
    return sum;
}

static void forget_edges_if_unused(struct entry *entry) {
    if (entry->cheapest_for)
        return;
    free(entry->edges);
    entry->edges = NULL;
    entry->edge_count = 0;
}

static void claim_edges(struct queue *queue, struct entry *entry) {
    for (uint32_t i = 0; i < entry->edge_count; i++) {
        struct edge_owner *owner = &queue->owners[entry->edges[i]];
        if (owner->cheapest) {
            struct entry *holder = queue->entries[owner->cheapest - 1];
            if (price(holder) <= price(entry))
                continue;
            holder->cheapest_for--;
            forget_edges_if_unused(holder);
        } else {
            queue->known_edges = grow(queue->known_edges, &queue->known_capacity,
                                      queue->known_count + 1, sizeof(uint32_t));
            queue->known_edges[queue->known_count++] = entry->edges[i];
        }
        owner->cheapest = entry->id + 1;
        entry->cheapest_for++;
        queue->changed = true;
    }
    forget_edges_if_unused(entry);
}

const struct entry *queue_fill(struct queue *queue, uint32_t id, struct bytes input,
                               uint32_t parent, uint32_t depth,
                               const struct measurement *measurement) {
    struct entry *entry = queue->entries[id];
    entry->input = spool_copy(queue->inputs, input);
    entry->parent = parent;
    entry->depth = depth;
    entry->cost_ns = MAX(measurement->cost_ns, 1);
    entry->unstable = measurement->unstable;
    entry->new_edge = measurement->new_edge;
    entry->edge_count = measurement->hit_count;
    entry->edges = xrealloc(NULL, entry->edge_count, sizeof(uint32_t));
    for (uint32_t i = 0; i < entry->edge_count; i++) {
        entry->edges[i] = sp_hit_index(measurement->hits[i]);
        queue->owners[entry->edges[i]].entries++;
    }
    entry->rarity = rarity(queue, entry);

    struct queue_counts *counts = &queue->counts;
    queue->usable =
        grow(queue->usable, &queue->usable_capacity, counts->usable + 1, sizeof(void *));
    queue->usable[counts->usable++] = entry;
    queue->log_cost_sum += log((double)entry->cost_ns);
    counts->pending++;
    counts->unstable += entry->unstable;
    counts->max_depth = MAX(counts->max_depth, depth);
    set_favoured(queue, entry, entry->new_edge);
    claim_edges(queue, entry);
    return entry;
}

const struct entry *queue_usable(const struct queue *queue, uint32_t place) {
    return queue_get(queue, queue->usable[place]->id);
}

const struct entry *queue_peek(const struct queue *queue, uint32_t place) {
    return queue->usable[place];
}

const struct entry *queue_get(const struct queue *queue, uint32_t id) {
    spool_will_read(queue->inputs, queue->entries[id]->input);
    return queue->entries[id];
}

const struct queue_counts *queue_counts(const struct queue *queue) {
    return &queue->counts;
}

static const struct entry *draw_by_pull(const struct queue *queue, struct rng *rng) {
    size_t low = 0, high = queue->pulled_count - 1;
    for (double drawn = rng_unit(rng) * queue->pulled[high].sum; low < high;) {
        size_t middle = (low + high) / 2;
        if (queue->pulled[middle].sum > drawn)
            high = middle;
        else
            low = middle + 1;
    }
    return queue_get(queue, queue->pulled[low].entry->id);
}

const struct entry *queue_sample(const struct queue *queue, struct rng *rng) {
    if (queue->pulled_count && rng_percent(rng, queue->sample_percent))
        return draw_by_pull(queue, rng);
    const struct entry *entry = NULL;
    for (int tries = 0; tries < 4 && !(entry && entry->favoured); tries++)
        entry = queue->usable[rng_below(rng, queue->counts.usable)];
    return queue_get(queue, entry->id);
}

double queue_usual_cost(const struct queue *queue) {
    return exp(queue->log_cost_sum / queue->counts.usable);
}

bool can_afford(double cost_ns, double usual_ns, struct rng *rng) {
    double ratio = fmax(SLOW_FACTOR * usual_ns, SLOW_NS) / cost_ns;
    /* The ratio is squared because the caller goes on to run its mutants, which are as slow. */
    return ratio >= 1 || rng_unit(rng) < ratio * ratio;
}

bool queue_can_afford(const struct queue *queue, const struct entry *entry, struct rng *rng) {
    return entry->input.size && can_afford((double)entry->cost_ns, queue_usual_cost(queue), rng);
}

void queue_replace(struct queue *queue, uint32_t id, struct bytes input) {
    struct entry *entry = queue->entries[id];
    struct bytes old = entry->input;
    entry->input = spool_copy(queue->inputs, input);
    spool_discard(queue->inputs, old);
    claim_edges(queue, entry);
}

void queue_count_turn(struct queue *queue, uint32_t id) {
    struct entry *entry = queue->entries[id];
    if (entry->turns++)
        return;
    queue->counts.pending--;
    queue->counts.pending_favoured -= entry->favoured;
}

uint32_t queue_entries_at(const struct queue *queue, uint32_t edge) {
    return queue->owners[edge].entries;
}

void queue_set_pulls(struct queue *queue, const double *pulls, double total,
                     unsigned sample_percent) {
    queue->sample_percent = sample_percent;
    double sum = 0;
    queue->pulled_count = 0;
    for (uint32_t i = 0; i < queue->counts.usable; i++) {
        if (pulls[i] <= 0)
            continue;
        queue->pulled = grow(queue->pulled, &queue->pulled_capacity, queue->pulled_count + 1,
                             sizeof *queue->pulled);
        queue->pulled[queue->pulled_count++] = (struct pulled){queue->usable[i], sum += pulls[i]};
    }
    for (uint32_t i = 0; i < queue->counts.usable; i++)
        queue->usable[i]->pull = pulls[i] > 0 ? pulls[i] / sum * total : 0;
    queue->changed = true;
}

size_t queue_choose_favoured(struct queue *queue) {
    if (!queue->changed)
        return 0;
    size_t steps = queue->known_count;
    queue->changed = false;
    queue->round++;
    for (uint32_t i = 0; i < queue->counts.usable; i++)
        set_favoured(queue, queue->usable[i], false);
    /* Late edges first: the entries that reach them cover most early ones too. */
    for (size_t i = queue->known_count; i-- > 0;) {
        const struct edge_owner *owner = &queue->owners[queue->known_edges[i]];
        if (owner->covered_in_round == queue->round)
            continue;
        struct entry *entry = queue->entries[owner->cheapest - 1];
        set_favoured(queue, entry, true);
        entry->rarity = rarity(queue, entry);
        steps += entry->edge_count;
        for (uint32_t k = 0; k < entry->edge_count; k++)
            queue->owners[entry->edges[k]].covered_in_round = queue->round;
    }
    return steps;
}
