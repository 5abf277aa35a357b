#include "sp_engine/state/conditions.h"

#include "sp_base/alloc.h"

#define SAMPLE_SIZE 8
#define ENTRANTS 32

/* A fair sample of the entries that were offered. */
struct sample {
    uint32_t offered, entries[SAMPLE_SIZE];
};

/* Pairing 2n + outcome belongs to condition n. Runs are numbered from 1, and stamp what they touch.
 */
struct condition {
    struct sp_condition test;
    uint32_t variable, reached_in;
    struct prospect {
        struct sample scions, stocks;
        uint32_t stored_in;
        uint64_t spent_ns;
    } outcomes[2];
};

/* Lists of conditions by a small key. A link's number is its index plus 1. */
struct index {
    uint32_t *first;
    size_t key_count, key_capacity;
    struct link {
        uint32_t condition, next;
    } * links;
    size_t link_count, link_capacity;
};

struct conditions {
    const struct catalog *catalog;
    const struct coverage *coverage;
    struct condition *items;
    size_t condition_count, condition_capacity;
    struct index by_variable, by_edge;
    uint32_t run;
    uint32_t *open; /* Conditions with both kinds of entry, until they are seen to be met. */
    size_t open_count, open_capacity;
};

struct conditions *conditions_new(const struct catalog *catalog, const struct coverage *coverage) {
    struct conditions *conditions = xcalloc(1, sizeof *conditions);
    conditions->catalog = catalog;
    conditions->coverage = coverage;
    return conditions;
}

void conditions_free(struct conditions *conditions) {
    if (!conditions)
        return;
    free(conditions->by_variable.first);
    free(conditions->by_variable.links);
    free(conditions->by_edge.first);
    free(conditions->by_edge.links);
    free(conditions->items);
    free(conditions->open);
    free(conditions);
}

static void index_add(struct index *index, uint32_t key, uint32_t condition) {
    index->first = grow(index->first, &index->key_capacity, key + 1, sizeof *index->first);
    while (index->key_count <= key)
        index->first[index->key_count++] = 0;
    index->links =
        grow(index->links, &index->link_capacity, index->link_count + 1, sizeof *index->links);
    index->links[index->link_count++] = (struct link){condition, index->first[key]};
    index->first[key] = index->link_count;
}

static uint32_t edge_of(const struct sp_condition *test, int side, int i) {
    return test->first_edge + test->counters[side][i];
}

static bool is_sound(const struct sp_condition *test) {
    return test->bits >= 1 && test->bits <= 64 && test->first_edge < SP_STATE_BASE - UINT16_MAX &&
           MAX(test->counter_count[0], test->counter_count[1]) <= SP_CONDITION_COUNTERS;
}

void conditions_add(struct conditions *conditions, const struct sp_condition *condition,
                    uint32_t variable) {
    if (!is_sound(condition))
        return;
    uint32_t number = conditions->condition_count++;
    conditions->items = grow(conditions->items, &conditions->condition_capacity, number + 1,
                             sizeof *conditions->items);
    conditions->items[number] = (struct condition){.test = *condition, .variable = variable};
    index_add(&conditions->by_variable, variable, number);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < condition->counter_count[side]; i++)
            index_add(&conditions->by_edge, edge_of(condition, side, i), number);
}

int condition_sides_taken(const struct sp_condition *condition, const struct coverage *coverage) {
    bool taken[2] = {false, false};
    for (int side = 0; side < 2 && is_sound(condition); side++)
        for (int i = 0; i < condition->counter_count[side]; i++)
            taken[side] |= coverage_classes(coverage, edge_of(condition, side, i)) != 0;
    return taken[0] + taken[1];
}

static bool is_met(const struct conditions *conditions, const struct condition *condition) {
    return condition_sides_taken(&condition->test, conditions->coverage) == 2;
}

/* Steps `*at` along a list, from its head, and takes out the conditions that have been met. */
static struct condition *next_unmet(struct conditions *conditions, struct index *index,
                                    uint32_t **at) {
    while (**at) {
        struct link *link = &index->links[**at - 1];
        if (!is_met(conditions, &conditions->items[link->condition])) {
            *at = &link->next;
            return &conditions->items[link->condition];
        }
        **at = link->next;
    }
    return NULL;
}

static void offer(struct conditions *conditions, struct condition *condition, int outcome,
                  struct sample *sample, uint32_t entry, struct rng *rng) {
    uint32_t slot =
        sample->offered < SAMPLE_SIZE ? sample->offered : rng_below(rng, sample->offered + 1);
    sample->offered++;
    if (slot < SAMPLE_SIZE)
        sample->entries[slot] = entry;
    /* A pairing opens once, with the first entry of whichever kind it lacked. */
    const struct prospect *prospect = &condition->outcomes[outcome];
    if (sample->offered > 1 || !prospect->scions.offered || !prospect->stocks.offered)
        return;
    conditions->open = grow(conditions->open, &conditions->open_capacity,
                            conditions->open_count + 1, sizeof *conditions->open);
    conditions->open[conditions->open_count++] = (condition - conditions->items) * 2 + outcome;
}

static uint32_t variable_of(const struct conditions *conditions, struct sp_trace_event event) {
    const struct catalog *catalog = conditions->catalog;
    return event.site < catalog->site_count ? catalog->sites[event.site].variable : NO_VARIABLE;
}

static void survey_store(struct conditions *conditions, uint32_t entry, struct sp_trace_event event,
                         struct rng *rng) {
    uint32_t variable = variable_of(conditions, event);
    if (variable >= conditions->by_variable.key_count)
        return;
    uint32_t *at = &conditions->by_variable.first[variable];
    for (struct condition *condition;
         (condition = next_unmet(conditions, &conditions->by_variable, &at));) {
        int outcome = sp_condition_outcome(&condition->test, event.value);
        struct prospect *prospect = &condition->outcomes[outcome];
        if (prospect->stored_in != conditions->run)
            offer(conditions, condition, outcome, &prospect->scions, entry, rng);
        prospect->stored_in = conditions->run;
    }
}

/* The outcome that a condition has always had is stored by all who reach it, so it gets no stock.
 */
static void survey_edge(struct conditions *conditions, uint32_t entry, uint32_t edge,
                        struct rng *rng) {
    if (edge >= conditions->by_edge.key_count)
        return;
    uint32_t *at = &conditions->by_edge.first[edge];
    for (struct condition *condition;
         (condition = next_unmet(conditions, &conditions->by_edge, &at));) {
        for (int outcome = 0; outcome < 2 && condition->reached_in != conditions->run; outcome++)
            if (condition->outcomes[outcome].stored_in != conditions->run)
                offer(conditions, condition, outcome, &condition->outcomes[outcome].stocks, entry,
                      rng);
        condition->reached_in = conditions->run;
    }
}

void conditions_survey(struct conditions *conditions, uint32_t entry, struct survey_run run,
                       struct rng *rng) {
    conditions->run++;
    for (size_t i = 0; i < run.event_count; i++)
        survey_store(conditions, entry, run.events[i], rng);
    for (size_t i = 0; i < run.hit_count; i++)
        survey_edge(conditions, entry, sp_hit_index(run.hits[i]), rng);
}

static struct prospect *prospect_of(const struct conditions *conditions, uint32_t number) {
    return &conditions->items[number / 2].outcomes[number % 2];
}

static uint32_t draw(const struct sample *sample, struct rng *rng) {
    return sample->entries[rng_below(rng, MIN(sample->offered, SAMPLE_SIZE))];
}

bool conditions_next(struct conditions *conditions, const bool *allowed, struct rng *rng,
                     struct pairing *pairing) {
    bool found = false;
    for (int i = 0; i < ENTRANTS && conditions->open_count; i++) {
        uint32_t *listed = &conditions->open[rng_below(rng, conditions->open_count)];
        const struct condition *condition = &conditions->items[*listed / 2];
        const struct prospect *prospect = prospect_of(conditions, *listed);
        if (is_met(conditions, condition)) {
            *listed = conditions->open[--conditions->open_count];
        } else if (allowed[condition->variable] &&
                   (!found || prospect->spent_ns < pairing->spent_ns)) {
            *pairing = (struct pairing){*listed, condition->variable, draw(&prospect->scions, rng),
                                        draw(&prospect->stocks, rng), prospect->spent_ns};
            found = true;
        }
    }
    return found;
}

void conditions_charge(struct conditions *conditions, uint32_t number, uint64_t spent_ns) {
    prospect_of(conditions, number)->spent_ns += spent_ns;
}

bool pairing_is_stored(const struct conditions *conditions, uint32_t number,
                       struct survey_run run) {
    const struct condition *condition = &conditions->items[number / 2];
    for (size_t i = 0; i < run.event_count; i++)
        if (variable_of(conditions, run.events[i]) == condition->variable &&
            sp_condition_outcome(&condition->test, run.events[i].value) == number % 2)
            return true;
    return false;
}

bool pairing_is_reached(const struct conditions *conditions, uint32_t number,
                        struct survey_run run) {
    const struct sp_condition *test = &conditions->items[number / 2].test;
    for (size_t hit = 0; hit < run.hit_count; hit++)
        for (int side = 0; side < 2; side++)
            for (int i = 0; i < test->counter_count[side]; i++)
                if (edge_of(test, side, i) == sp_hit_index(run.hits[hit]))
                    return true;
    return false;
}
