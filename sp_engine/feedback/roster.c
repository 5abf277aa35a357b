/* Turns follow stride scheduling: each feedback has a place on a line of virtual
 * time, the nearest runs, and it then moves on by its cost over its weight.
 * There are two such lines, with different weights. */
#include "sp_engine/feedback/roster.h"

#include "sp_base/alloc.h"

#include <math.h>
#include <stdio.h>

/* A person's annotation outranks any guess of ours. */
#define HINT_PRIOR 16.0
#define HINTED_COUNT 2
#define NOMINAL_TURN_NS 1e6
#define DONOR_LIMIT 64
#define SLOTS (ROSTER_LIMIT * 2)

/* A decoy can look like real state for ever, and by merit alone it would leave the real one
 * a thousandth of the time. So once quick wins are ruled out, a part goes by far flatter weights.
 */
enum line { BY_MERIT, BY_DOUBT, LINES };
#define DOUBT_SHARE 0.35
#define DOUBT_ONSET_NS 2e9

struct member {
    struct feedback feedback; /* First, so that either address gives the other. */
    struct claim {
        double weight, place; /* The weight is 0 while it cannot run. */
    } claims[LINES];
    double recent_ns, recent_at;
    size_t bytes;
    uint64_t advances;
};

struct roster {
    size_t count, bytes, memory_limit;
    double now[LINES], spent_ns;
    double owed_to_doubt_ns; /* While above 0, turns come from that line. */
    struct member *members[ROSTER_LIMIT];
    struct member *slots[SLOTS];
    uint64_t donors[DONOR_LIMIT]; /* Ids; a feedback is here once for each turn that advanced. */
    size_t donations;
};

static size_t slot_of(const struct roster *roster, uint64_t id) {
    size_t at = id % SLOTS;
    while (roster->slots[at] && roster->slots[at]->feedback.id != id)
        at = (at + 1) % SLOTS;
    return at;
}

struct feedback *roster_find(const struct roster *roster, uint64_t id) {
    return (struct feedback *)roster->slots[slot_of(roster, id)];
}

struct feedback *roster_add(struct roster *roster, const struct feedback_identity *identity) {
    uint64_t id = feedback_id(identity);
    struct member **slot = &roster->slots[slot_of(roster, id)];
    if (!*slot && roster->count < ROSTER_LIMIT) {
        *slot = roster->members[roster->count++] = xcalloc(1, sizeof **slot);
        (*slot)->feedback =
            (struct feedback){.identity = *identity, .id = id, .standing = STANDING_STALE};
    }
    return (struct feedback *)*slot;
}

size_t roster_pool_limit(const struct roster *roster) {
    return roster->memory_limit / 4;
}

static void add_hinted(struct roster *roster, enum sp_cell_source source, const char *name) {
    struct feedback_identity identity = feedback_identity_of_hints(source);
    struct feedback *feedback = roster_add(roster, &identity);
    snprintf(feedback->name, sizeof feedback->name, "%s", name);
    feedback->standing = STANDING_PLANNED;
    feedback->prior = HINT_PRIOR;
    feedback->pool = pool_new(roster_pool_limit(roster));
}

struct roster *roster_new(size_t memory_limit) {
    struct roster *roster = xcalloc(1, sizeof *roster);
    roster->memory_limit = memory_limit;
    add_hinted(roster, SP_CELL_MARK, "IJON_SET");
    add_hinted(roster, SP_CELL_MAX, "IJON_MAX");
    return roster;
}

static void free_member(struct member *member) {
    feedback_retire(&member->feedback);
    free(member);
}

void roster_free(struct roster *roster) {
    for (size_t i = 0; roster && i < roster->count; i++)
        free_member(roster->members[i]);
    free(roster);
}

size_t roster_count(const struct roster *roster) {
    return roster->count;
}

struct feedback *roster_get(const struct roster *roster, size_t index) {
    return &roster->members[index]->feedback;
}

struct feedback *roster_hinted(const struct roster *roster, enum sp_cell_source source) {
    return roster_get(roster, source == SP_CELL_MAX);
}

static double worth(const struct member *member) {
    return member->claims[BY_MERIT].weight;
}

static int by_worth(const void *a, const void *b) {
    const struct member *left = *(void *const *)a, *right = *(void *const *)b;
    if (worth(left) != worth(right))
        return worth(left) > worth(right) ? -1 : 1;
    /* After a resume none can run yet, and only their records tell them apart. */
    double left_merit = feedback_weight(&left->feedback),
           right_merit = feedback_weight(&right->feedback);
    if (!worth(left) && left_merit != right_merit)
        return left_merit > right_merit ? -1 : 1;
    return left->feedback.id < right->feedback.id ? -1 : 1;
}

void roster_make_room(struct roster *roster, size_t room) {
    struct member **planned = roster->members + HINTED_COUNT;
    size_t count = roster->count - HINTED_COUNT, kept = HINTED_COUNT;
    qsort(planned, count, sizeof(void *), by_worth);
    for (size_t i = 0; i < count; i++) {
        const struct feedback *feedback = &planned[i]->feedback;
        if ((feedback_has_record(feedback) || feedback->widened_from) &&
            kept + room < ROSTER_LIMIT) {
            roster->members[kept++] = planned[i];
        } else {
            roster->bytes -= planned[i]->bytes;
            free_member(planned[i]);
        }
    }
    roster->count = kept;
    for (size_t i = 0; i < SLOTS; i++)
        roster->slots[i] = NULL;
    for (size_t i = 0; i < kept; i++)
        roster->slots[slot_of(roster, roster->members[i]->feedback.id)] = roster->members[i];
}

/* What is left of its wait shrinks or stretches with its weight. A newcomer waits
 * most of one stride, so that the likeliest are tried first. */
static void restate(struct claim *claim, double weight, double now, uint64_t id) {
    double wait_ns = fmax(claim->place - now, 0) * claim->weight;
    if (!claim->weight)
        wait_ns = NOMINAL_TURN_NS * (0.5 + (double)(sp_mix(id) % 1024) / 2048);
    *claim = (struct claim){weight, weight ? now + wait_ns / weight : 0};
}

static void reweigh(struct roster *roster, struct member *member) {
    const struct feedback *feedback = &member->feedback;
    bool can_run = feedback->standing == STANDING_PLANNED &&
                   (!feedback_is_hinted(feedback) || pool_count(feedback->pool));
    double weight = can_run ? fmax(feedback_weight(feedback), 1e-12) : 0;
    double weights[LINES] = {weight, sqrt(fmax(feedback->prior, 1e-6) * sqrt(weight))};
    for (int line = 0; line < LINES; line++)
        restate(&member->claims[line], weights[line], roster->now[line], feedback->id);
    roster->bytes += feedback_bytes(feedback) - member->bytes;
    member->bytes = feedback_bytes(feedback);
}

void roster_reweigh_one(struct roster *roster, struct feedback *feedback) {
    reweigh(roster, (struct member *)feedback);
}

void roster_reweigh(struct roster *roster) {
    /* Small weights take long strides, and a double would in time lose the short ones. */
    for (int line = 0; line < LINES; line++) {
        for (size_t i = 0; i < roster->count; i++)
            roster->members[i]->claims[line].place -= roster->now[line];
        roster->now[line] = 0;
    }
    for (size_t i = 0; i < roster->count; i++)
        reweigh(roster, roster->members[i]);
}

static enum line due_line(const struct roster *roster) {
    return roster->owed_to_doubt_ns > 0 ? BY_DOUBT : BY_MERIT;
}

struct feedback *roster_next(struct roster *roster, enum roster_filter filter) {
    /* Annotations gain cells in anyone's turn. */
    for (size_t i = 0; i < HINTED_COUNT; i++)
        reweigh(roster, roster->members[i]);
    enum line line = due_line(roster);
    struct member *next = NULL;
    for (size_t i = 0; i < roster->count; i++) {
        struct member *member = roster->members[i];
        const struct claim *claim = &member->claims[line];
        if (claim->weight && (!next || claim->place < next->claims[line].place) &&
            (filter == ROSTER_ANY ||
             feedback_maximises(&member->feedback) == (filter == ROSTER_MAXIMISING)))
            next = member;
    }
    if (next)
        roster->now[line] = fmax(roster->now[line], next->claims[line].place);
    return (struct feedback *)next;
}

static void enforce_memory_limit(struct roster *roster) {
    while (roster->bytes > roster->memory_limit) {
        struct member *worst = NULL;
        for (size_t i = HINTED_COUNT; i < roster->count; i++) {
            struct member *member = roster->members[i];
            if (member->bytes && (!worst || worth(member) * (double)worst->bytes <
                                                worth(worst) * (double)member->bytes))
                worst = member;
        }
        if (!worst)
            return;
        feedback_retire(&worst->feedback);
        reweigh(roster, worst);
    }
}

static double recent_window_ns(const struct roster *roster) {
    return fmin(roster->spent_ns / 4, 1e10) + 1;
}

static double recent_ns(const struct roster *roster, const struct member *member) {
    return member->recent_ns *
           exp((member->recent_at - roster->spent_ns) / recent_window_ns(roster));
}

void roster_note_donor(struct roster *roster, const struct feedback *feedback) {
    roster->donors[roster->donations++ % DONOR_LIMIT] = feedback->id;
}

void roster_charge(struct roster *roster, struct feedback *feedback, uint64_t spent_ns) {
    struct member *member = (struct member *)feedback;
    roster->spent_ns += (double)spent_ns;
    member->recent_ns = recent_ns(roster, member) + (double)spent_ns;
    member->recent_at = roster->spent_ns;
    if (feedback->account.advances != member->advances && feedback->account.generation > 2)
        roster_note_donor(roster, feedback);
    member->advances = feedback->account.advances;
    enum line line = due_line(roster);
    member->claims[line].place = roster->now[line] + (double)spent_ns / member->claims[line].weight;
    double doubt = DOUBT_SHARE * roster->spent_ns / (roster->spent_ns + DOUBT_ONSET_NS);
    roster->owed_to_doubt_ns += (double)spent_ns * (doubt - (line == BY_DOUBT));
    reweigh(roster, member);
    enforce_memory_limit(roster);
}

const struct feedback *roster_draw_donor(const struct roster *roster, struct rng *rng) {
    const struct feedback *best = NULL;
    for (int i = 0; i < 2; i++) {
        size_t choices = roster->donations ? MIN(roster->donations, DONOR_LIMIT) : 0;
        /* Now and then any feedback, so that stale ones hand on their inputs too. */
        const struct feedback *drawn =
            choices && rng_percent(rng, 90)
                ? roster_find(roster, roster->donors[rng_below(rng, choices)])
                : roster_get(roster, rng_below(rng, roster->count));
        if (drawn && pool_count(drawn->pool) &&
            (!best || feedback_weight(drawn) > feedback_weight(best)))
            best = drawn;
    }
    return best;
}

double roster_share(const struct roster *roster, size_t index) {
    return fmin(recent_ns(roster, roster->members[index]) / recent_window_ns(roster), 1);
}

uint64_t roster_cells(const struct roster *roster) {
    uint64_t cells = 0;
    for (size_t i = 0; i < roster->count; i++)
        cells += pool_count(roster->members[i]->feedback.pool);
    return cells;
}
