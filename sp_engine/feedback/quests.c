#include "sp_engine/feedback/quests.h"

#include "sp_base/alloc.h"

#define SAMPLE_SIZE 8
#define ENTRANTS 32

/* A fair sample of the entries that were offered. */
struct sample {
    uint32_t offered, entries[SAMPLE_SIZE];
};

/* Quest 2n + outcome belongs to guard n. Runs are numbered from 1, and stamp what they touch. */
struct guard {
    struct sp_guard test;
    uint32_t variable, reached_in;
    struct prospect {
        struct sample scions, stocks;
        uint32_t stored_in;
        uint64_t spent_ns;
    } outcomes[2];
};

/* Lists of guards by a small key. A link's number is its index plus 1. */
struct index {
    uint32_t *first;
    size_t key_count, key_capacity;
    struct link {
        uint32_t guard, next;
    } * links;
    size_t link_count, link_capacity;
};

struct quests {
    const struct catalog *catalog;
    const struct coverage *coverage;
    struct guard *guards;
    size_t guard_count, guard_capacity;
    struct index by_variable, by_edge;
    uint32_t run;
    uint32_t *open; /* Quests with both kinds of entry, until they are seen to be met. */
    size_t open_count, open_capacity;
};

struct quests *quests_new(const struct catalog *catalog, const struct coverage *coverage) {
    struct quests *quests = xcalloc(1, sizeof *quests);
    quests->catalog = catalog;
    quests->coverage = coverage;
    return quests;
}

void quests_free(struct quests *quests) {
    if (!quests)
        return;
    free(quests->by_variable.first);
    free(quests->by_variable.links);
    free(quests->by_edge.first);
    free(quests->by_edge.links);
    free(quests->guards);
    free(quests->open);
    free(quests);
}

static void index_add(struct index *index, uint32_t key, uint32_t guard) {
    index->first = grow(index->first, &index->key_capacity, key + 1, sizeof *index->first);
    while (index->key_count <= key)
        index->first[index->key_count++] = 0;
    index->links =
        grow(index->links, &index->link_capacity, index->link_count + 1, sizeof *index->links);
    index->links[index->link_count++] = (struct link){guard, index->first[key]};
    index->first[key] = index->link_count;
}

static uint32_t edge_of(const struct sp_guard *test, int side, int i) {
    return test->first_edge + test->counters[side][i];
}

static bool is_sound(const struct sp_guard *test) {
    return test->bits >= 1 && test->bits <= 64 && test->first_edge < SP_STATE_BASE - UINT16_MAX &&
           MAX(test->counter_count[0], test->counter_count[1]) <= SP_GUARD_COUNTERS;
}

void quests_add_guard(struct quests *quests, const struct sp_guard *guard, uint32_t variable) {
    if (!is_sound(guard))
        return;
    uint32_t number = quests->guard_count++;
    quests->guards =
        grow(quests->guards, &quests->guard_capacity, number + 1, sizeof *quests->guards);
    quests->guards[number] = (struct guard){.test = *guard, .variable = variable};
    index_add(&quests->by_variable, variable, number);
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < guard->counter_count[side]; i++)
            index_add(&quests->by_edge, edge_of(guard, side, i), number);
}

static bool is_met(const struct quests *quests, const struct guard *guard) {
    bool taken[2] = {false, false};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < guard->test.counter_count[side]; i++)
            taken[side] |= coverage_classes(quests->coverage, edge_of(&guard->test, side, i)) != 0;
    return taken[0] && taken[1];
}

/* Steps `*at` along a list, from its head, and takes out the guards that have been met. */
static struct guard *next_unmet(struct quests *quests, struct index *index, uint32_t **at) {
    while (**at) {
        struct link *link = &index->links[**at - 1];
        if (!is_met(quests, &quests->guards[link->guard])) {
            *at = &link->next;
            return &quests->guards[link->guard];
        }
        **at = link->next;
    }
    return NULL;
}

static void offer(struct quests *quests, struct guard *guard, int outcome, struct sample *sample,
                  uint32_t entry, struct rng *rng) {
    uint32_t slot =
        sample->offered < SAMPLE_SIZE ? sample->offered : rng_below(rng, sample->offered + 1);
    sample->offered++;
    if (slot < SAMPLE_SIZE)
        sample->entries[slot] = entry;
    /* A quest opens once, with the first entry of whichever kind it lacked. */
    const struct prospect *prospect = &guard->outcomes[outcome];
    if (sample->offered > 1 || !prospect->scions.offered || !prospect->stocks.offered)
        return;
    quests->open =
        grow(quests->open, &quests->open_capacity, quests->open_count + 1, sizeof *quests->open);
    quests->open[quests->open_count++] = (guard - quests->guards) * 2 + outcome;
}

static uint32_t variable_of(const struct quests *quests, struct sp_trace_event event) {
    const struct catalog *catalog = quests->catalog;
    return event.site < catalog->site_count ? catalog->sites[event.site].variable : NO_VARIABLE;
}

static void survey_store(struct quests *quests, uint32_t entry, struct sp_trace_event event,
                         struct rng *rng) {
    uint32_t variable = variable_of(quests, event);
    if (variable >= quests->by_variable.key_count)
        return;
    uint32_t *at = &quests->by_variable.first[variable];
    for (struct guard *guard; (guard = next_unmet(quests, &quests->by_variable, &at));) {
        int outcome = sp_guard_outcome(&guard->test, event.value);
        struct prospect *prospect = &guard->outcomes[outcome];
        if (prospect->stored_in != quests->run)
            offer(quests, guard, outcome, &prospect->scions, entry, rng);
        prospect->stored_in = quests->run;
    }
}

/* The outcome that a guard has always had is stored by all who reach it, so it gets no stock. */
static void survey_edge(struct quests *quests, uint32_t entry, uint32_t edge, struct rng *rng) {
    if (edge >= quests->by_edge.key_count)
        return;
    uint32_t *at = &quests->by_edge.first[edge];
    for (struct guard *guard; (guard = next_unmet(quests, &quests->by_edge, &at));) {
        for (int outcome = 0; outcome < 2 && guard->reached_in != quests->run; outcome++)
            if (guard->outcomes[outcome].stored_in != quests->run)
                offer(quests, guard, outcome, &guard->outcomes[outcome].stocks, entry, rng);
        guard->reached_in = quests->run;
    }
}

void quests_survey(struct quests *quests, uint32_t entry, struct survey_run run, struct rng *rng) {
    quests->run++;
    for (size_t i = 0; i < run.event_count; i++)
        survey_store(quests, entry, run.events[i], rng);
    for (size_t i = 0; i < run.hit_count; i++)
        survey_edge(quests, entry, sp_hit_index(run.hits[i]), rng);
}

static struct prospect *prospect_of(const struct quests *quests, uint32_t number) {
    return &quests->guards[number / 2].outcomes[number % 2];
}

static uint32_t draw(const struct sample *sample, struct rng *rng) {
    return sample->entries[rng_below(rng, MIN(sample->offered, SAMPLE_SIZE))];
}

bool quests_next(struct quests *quests, const bool *allowed, struct rng *rng, struct quest *quest) {
    bool found = false;
    for (int i = 0; i < ENTRANTS && quests->open_count; i++) {
        uint32_t *listed = &quests->open[rng_below(rng, quests->open_count)];
        const struct guard *guard = &quests->guards[*listed / 2];
        const struct prospect *prospect = prospect_of(quests, *listed);
        if (is_met(quests, guard)) {
            *listed = quests->open[--quests->open_count];
        } else if (allowed[guard->variable] && (!found || prospect->spent_ns < quest->spent_ns)) {
            *quest = (struct quest){*listed, guard->variable, draw(&prospect->scions, rng),
                                    draw(&prospect->stocks, rng), prospect->spent_ns};
            found = true;
        }
    }
    return found;
}

void quests_charge(struct quests *quests, uint32_t number, uint64_t spent_ns) {
    prospect_of(quests, number)->spent_ns += spent_ns;
}

bool quest_is_stored(const struct quests *quests, uint32_t number, struct survey_run run) {
    const struct guard *guard = &quests->guards[number / 2];
    for (size_t i = 0; i < run.event_count; i++)
        if (variable_of(quests, run.events[i]) == guard->variable &&
            sp_guard_outcome(&guard->test, run.events[i].value) == number % 2)
            return true;
    return false;
}

bool quest_is_reached(const struct quests *quests, uint32_t number, struct survey_run run) {
    const struct sp_guard *test = &quests->guards[number / 2].test;
    for (size_t hit = 0; hit < run.hit_count; hit++)
        for (int side = 0; side < 2; side++)
            for (int i = 0; i < test->counter_count[side]; i++)
                if (edge_of(test, side, i) == sp_hit_index(run.hits[hit]))
                    return true;
    return false;
}
