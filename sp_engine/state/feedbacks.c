/* Turns follow stride scheduling: each feedback has a place on a line of virtual
 * time, the nearest runs, and it then moves on by its cost over its weight.
 * There are two such lines, with different weights. */
#include "sp_engine/state/feedbacks.h"

#include "sp_base/alloc.h"

#include <math.h>
#include <stdio.h>

/* A person's annotation outranks any guess of ours. */
#define ANNOTATION_PRIOR 16.0
#define ANNOTATED_COUNT 2
#define NOMINAL_TURN_NS 1e6
#define DONOR_LIMIT 64
#define SLOTS (FEEDBACKS_LIMIT * 2)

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

struct feedbacks {
    size_t count, bytes, memory_limit;
    double now[LINES], spent_ns;
    double owed_to_doubt_ns; /* While above 0, turns come from that line. */
    struct member *members[FEEDBACKS_LIMIT];
    struct member *slots[SLOTS];
    uint64_t donors[DONOR_LIMIT]; /* Ids; a feedback is here once for each turn that advanced. */
    size_t donations;
};

static size_t slot_of(const struct feedbacks *feedbacks, uint64_t id) {
    size_t at = id % SLOTS;
    while (feedbacks->slots[at] && feedbacks->slots[at]->feedback.id != id)
        at = (at + 1) % SLOTS;
    return at;
}

struct feedback *feedbacks_find(const struct feedbacks *feedbacks, uint64_t id) {
    return (struct feedback *)feedbacks->slots[slot_of(feedbacks, id)];
}

struct feedback *feedbacks_add(struct feedbacks *feedbacks,
                               const struct feedback_identity *identity) {
    uint64_t id = feedback_id(identity);
    struct member **slot = &feedbacks->slots[slot_of(feedbacks, id)];
    if (!*slot && feedbacks->count < FEEDBACKS_LIMIT) {
        *slot = feedbacks->members[feedbacks->count++] = xcalloc(1, sizeof **slot);
        (*slot)->feedback =
            (struct feedback){.identity = *identity, .id = id, .standing = STANDING_STALE};
    }
    return (struct feedback *)*slot;
}

size_t feedbacks_pool_limit(const struct feedbacks *feedbacks) {
    return feedbacks->memory_limit / 4;
}

static void add_annotated(struct feedbacks *feedbacks, enum sp_cell_source source,
                          const char *name) {
    struct feedback_identity identity = feedback_identity_of_annotations(source);
    struct feedback *feedback = feedbacks_add(feedbacks, &identity);
    snprintf(feedback->name, sizeof feedback->name, "%s", name);
    feedback->standing = STANDING_PLANNED;
    feedback->prior = ANNOTATION_PRIOR;
    feedback->pool = pool_new(feedbacks_pool_limit(feedbacks));
}

struct feedbacks *feedbacks_new(size_t memory_limit) {
    struct feedbacks *feedbacks = xcalloc(1, sizeof *feedbacks);
    feedbacks->memory_limit = memory_limit;
    add_annotated(feedbacks, SP_CELL_MARK, "IJON_SET");
    add_annotated(feedbacks, SP_CELL_MAX, "IJON_MAX");
    return feedbacks;
}

static void free_member(struct member *member) {
    feedback_retire(&member->feedback);
    free(member);
}

void feedbacks_free(struct feedbacks *feedbacks) {
    for (size_t i = 0; feedbacks && i < feedbacks->count; i++)
        free_member(feedbacks->members[i]);
    free(feedbacks);
}

size_t feedbacks_count(const struct feedbacks *feedbacks) {
    return feedbacks->count;
}

struct feedback *feedbacks_get(const struct feedbacks *feedbacks, size_t index) {
    return &feedbacks->members[index]->feedback;
}

struct feedback *feedbacks_annotated(const struct feedbacks *feedbacks,
                                     enum sp_cell_source source) {
    return feedbacks_get(feedbacks, source == SP_CELL_MAX);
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

void feedbacks_make_room(struct feedbacks *feedbacks, size_t room) {
    struct member **planned = feedbacks->members + ANNOTATED_COUNT;
    size_t count = feedbacks->count - ANNOTATED_COUNT, kept = ANNOTATED_COUNT;
    qsort(planned, count, sizeof(void *), by_worth);
    for (size_t i = 0; i < count; i++) {
        const struct feedback *feedback = &planned[i]->feedback;
        if ((feedback_has_record(feedback) || feedback->widened_from) &&
            kept + room < FEEDBACKS_LIMIT) {
            feedbacks->members[kept++] = planned[i];
        } else {
            feedbacks->bytes -= planned[i]->bytes;
            free_member(planned[i]);
        }
    }
    feedbacks->count = kept;
    for (size_t i = 0; i < SLOTS; i++)
        feedbacks->slots[i] = NULL;
    for (size_t i = 0; i < kept; i++)
        feedbacks->slots[slot_of(feedbacks, feedbacks->members[i]->feedback.id)] =
            feedbacks->members[i];
}

/* What is left of its wait shrinks or stretches with its weight. A newcomer waits
 * most of one stride, so that the likeliest are tried first. */
static void restate(struct claim *claim, double weight, double now, uint64_t id) {
    double wait_ns = fmax(claim->place - now, 0) * claim->weight;
    if (!claim->weight)
        wait_ns = NOMINAL_TURN_NS * (0.5 + (double)(sp_mix(id) % 1024) / 2048);
    *claim = (struct claim){weight, weight ? now + wait_ns / weight : 0};
}

static void reweigh(struct feedbacks *feedbacks, struct member *member) {
    const struct feedback *feedback = &member->feedback;
    bool can_run = feedback->standing == STANDING_PLANNED &&
                   (!feedback_is_annotated(feedback) || pool_count(feedback->pool));
    double weight = can_run ? fmax(feedback_weight(feedback), 1e-12) : 0;
    double weights[LINES] = {weight, sqrt(fmax(feedback->prior, 1e-6) * sqrt(weight))};
    for (int line = 0; line < LINES; line++)
        restate(&member->claims[line], weights[line], feedbacks->now[line], feedback->id);
    feedbacks->bytes += feedback_bytes(feedback) - member->bytes;
    member->bytes = feedback_bytes(feedback);
}

void feedbacks_reweigh_one(struct feedbacks *feedbacks, struct feedback *feedback) {
    reweigh(feedbacks, (struct member *)feedback);
}

void feedbacks_reweigh(struct feedbacks *feedbacks) {
    /* Small weights take long strides, and a double would in time lose the short ones. */
    for (int line = 0; line < LINES; line++) {
        for (size_t i = 0; i < feedbacks->count; i++)
            feedbacks->members[i]->claims[line].place -= feedbacks->now[line];
        feedbacks->now[line] = 0;
    }
    for (size_t i = 0; i < feedbacks->count; i++)
        reweigh(feedbacks, feedbacks->members[i]);
}

static enum line due_line(const struct feedbacks *feedbacks) {
    return feedbacks->owed_to_doubt_ns > 0 ? BY_DOUBT : BY_MERIT;
}

struct feedback *feedbacks_next(struct feedbacks *feedbacks, enum feedbacks_filter filter) {
    /* Annotations gain cells in anyone's turn. */
    for (size_t i = 0; i < ANNOTATED_COUNT; i++)
        reweigh(feedbacks, feedbacks->members[i]);
    enum line line = due_line(feedbacks);
    struct member *next = NULL;
    for (size_t i = 0; i < feedbacks->count; i++) {
        struct member *member = feedbacks->members[i];
        const struct claim *claim = &member->claims[line];
        if (claim->weight && (!next || claim->place < next->claims[line].place) &&
            (filter == FEEDBACKS_ANY ||
             feedback_maximises(&member->feedback) == (filter == FEEDBACKS_MAXIMISING)))
            next = member;
    }
    if (next)
        feedbacks->now[line] = fmax(feedbacks->now[line], next->claims[line].place);
    return (struct feedback *)next;
}

static void enforce_memory_limit(struct feedbacks *feedbacks) {
    while (feedbacks->bytes > feedbacks->memory_limit) {
        struct member *worst = NULL;
        for (size_t i = ANNOTATED_COUNT; i < feedbacks->count; i++) {
            struct member *member = feedbacks->members[i];
            if (member->bytes && (!worst || worth(member) * (double)worst->bytes <
                                                worth(worst) * (double)member->bytes))
                worst = member;
        }
        if (!worst)
            return;
        feedback_retire(&worst->feedback);
        reweigh(feedbacks, worst);
    }
}

static double recent_window_ns(const struct feedbacks *feedbacks) {
    return fmin(feedbacks->spent_ns / 4, 1e10) + 1;
}

static double recent_ns(const struct feedbacks *feedbacks, const struct member *member) {
    return member->recent_ns *
           exp((member->recent_at - feedbacks->spent_ns) / recent_window_ns(feedbacks));
}

void feedbacks_note_donor(struct feedbacks *feedbacks, const struct feedback *feedback) {
    feedbacks->donors[feedbacks->donations++ % DONOR_LIMIT] = feedback->id;
}

void feedbacks_charge(struct feedbacks *feedbacks, struct feedback *feedback, uint64_t spent_ns) {
    struct member *member = (struct member *)feedback;
    feedbacks->spent_ns += (double)spent_ns;
    member->recent_ns = recent_ns(feedbacks, member) + (double)spent_ns;
    member->recent_at = feedbacks->spent_ns;
    if (feedback->account.advances != member->advances && feedback->account.generation > 2)
        feedbacks_note_donor(feedbacks, feedback);
    member->advances = feedback->account.advances;
    enum line line = due_line(feedbacks);
    member->claims[line].place =
        feedbacks->now[line] + (double)spent_ns / member->claims[line].weight;
    double doubt = DOUBT_SHARE * feedbacks->spent_ns / (feedbacks->spent_ns + DOUBT_ONSET_NS);
    feedbacks->owed_to_doubt_ns += (double)spent_ns * (doubt - (line == BY_DOUBT));
    reweigh(feedbacks, member);
    enforce_memory_limit(feedbacks);
}

const struct feedback *feedbacks_draw_donor(const struct feedbacks *feedbacks, struct rng *rng) {
    const struct feedback *best = NULL;
    for (int i = 0; i < 2; i++) {
        size_t choices = feedbacks->donations ? MIN(feedbacks->donations, DONOR_LIMIT) : 0;
        /* Now and then any feedback, so that stale ones hand on their inputs too. */
        const struct feedback *drawn =
            choices && rng_percent(rng, 90)
                ? feedbacks_find(feedbacks, feedbacks->donors[rng_below(rng, choices)])
                : feedbacks_get(feedbacks, rng_below(rng, feedbacks->count));
        if (drawn && pool_count(drawn->pool) &&
            (!best || feedback_weight(drawn) > feedback_weight(best)))
            best = drawn;
    }
    return best;
}

double feedbacks_share(const struct feedbacks *feedbacks, size_t index) {
    return fmin(recent_ns(feedbacks, feedbacks->members[index]) / recent_window_ns(feedbacks), 1);
}

uint64_t feedbacks_cells(const struct feedbacks *feedbacks) {
    uint64_t cells = 0;
    for (size_t i = 0; i < feedbacks->count; i++)
        cells += pool_count(feedbacks->members[i]->feedback.pool);
    return cells;
}
