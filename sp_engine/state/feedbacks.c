#include "sp_engine/state/feedbacks.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <string.h>

#define SLOTS (FEEDBACKS_LIMIT * 2)
#define NUMBER_ROOM sizeof " #32768"

struct member {
    struct feedback feedback; /* First, so that either address gives the other. */
    size_t bytes;             /* As last counted, like the next. */
    uint32_t cells;
};

struct feedbacks {
    size_t count, bytes, memory_limit;
    uint64_t changes;
    struct member *members[FEEDBACKS_LIMIT];
    struct member *slots[SLOTS];
    uint64_t donors[DONORS_KEPT]; /* Ids. */
    size_t donations;
    uint64_t own, *peers;
    size_t peer_count;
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

/* The instance that draws the highest number has it, so a peer that comes or goes moves only its
 * own share. A feedback stays with an instance that widened it or was paid by it. */
static bool is_elsewhere(const struct feedbacks *feedbacks, const struct feedback *feedback) {
    if (feedback_is_annotated(feedback) || feedback->widened_from || feedback->account.edges_paid)
        return false;
    for (size_t i = 0; i < feedbacks->peer_count; i++)
        if (sp_mix(feedbacks->peers[i] ^ feedback->id) > sp_mix(feedbacks->own ^ feedback->id))
            return true;
    return false;
}

void feedbacks_divide(struct feedbacks *feedbacks, uint64_t own, const uint64_t *peers,
                      size_t peer_count) {
    free(feedbacks->peers);
    feedbacks->own = own;
    feedbacks->peers = xmemdup(peers, peer_count * sizeof *peers);
    feedbacks->peer_count = peer_count;
    for (size_t i = 0; i < feedbacks->count; i++) {
        struct feedback *feedback = feedbacks_get(feedbacks, i);
        feedback->elsewhere = is_elsewhere(feedbacks, feedback);
    }
    feedbacks->changes++;
}

struct feedback *feedbacks_add(struct feedbacks *feedbacks,
                               const struct feedback_identity *identity) {
    uint64_t id = feedback_id(identity);
    struct member **slot = &feedbacks->slots[slot_of(feedbacks, id)];
    if (!*slot && feedbacks->count < FEEDBACKS_LIMIT) {
        *slot = feedbacks->members[feedbacks->count++] = xcalloc(1, sizeof **slot);
        struct feedback *feedback = &(*slot)->feedback;
        *feedback = (struct feedback){.identity = *identity, .id = id, .standing = STANDING_STALE};
        feedback->elsewhere = is_elsewhere(feedbacks, feedback);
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
    feedback->named = true;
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

static void truncate_to(struct feedbacks *feedbacks, size_t count) {
    while (feedbacks->count > count) {
        struct member *member = feedbacks->members[--feedbacks->count];
        feedbacks->bytes -= member->bytes;
        pool_free(member->feedback.pool);
        free(member);
    }
}

void feedbacks_free(struct feedbacks *feedbacks) {
    if (!feedbacks)
        return;
    truncate_to(feedbacks, 0);
    free(feedbacks->peers);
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

static int by_worth(const void *left, const void *right) {
    const struct feedback *a = *(void *const *)left, *b = *(void *const *)right;
    if (feedback_has_record(a) != feedback_has_record(b))
        return feedback_has_record(a) ? -1 : 1;
    double first = feedback_belief(a), second = feedback_belief(b);
    return first != second ? ORDER(second, first) : ORDER(a->id, b->id);
}

void feedbacks_make_room(struct feedbacks *feedbacks) {
    if (feedbacks->count < FEEDBACKS_LIMIT / 8 * 7)
        return;
    qsort(feedbacks->members + ANNOTATED_COUNT, feedbacks->count - ANNOTATED_COUNT, sizeof(void *),
          by_worth);
    truncate_to(feedbacks, FEEDBACKS_LIMIT / 2);
    memset(feedbacks->slots, 0, sizeof feedbacks->slots);
    for (size_t i = 0; i < feedbacks->count; i++)
        feedbacks->slots[slot_of(feedbacks, feedbacks_get(feedbacks, i)->id)] =
            feedbacks->members[i];
    feedbacks->changes++;
}

uint64_t feedbacks_changes(const struct feedbacks *feedbacks) {
    return feedbacks->changes;
}

void feedbacks_note_change(struct feedbacks *feedbacks) {
    feedbacks->changes++;
}

/* Returns 0 if the name is free; else the highest number that follows it, which is 1 for none. */
static unsigned long last_number(const struct feedbacks *feedbacks, const struct feedback *asker) {
    size_t length = strlen(asker->name);
    unsigned long last = 0;
    bool taken = false;
    for (size_t i = 0; i < feedbacks->count; i++) {
        const struct feedback *other = feedbacks_get(feedbacks, i);
        const char *rest = other->name + length;
        if (other == asker || strncmp(other->name, asker->name, length) != 0)
            continue;
        taken |= !*rest;
        if (rest[0] == ' ' && rest[1] == '#')
            last = MAX(last, strtoul(rest + 2, NULL, 10));
    }
    return taken ? MAX(last, 1) : 0;
}

/* Variables of different functions can share a name, and long names are cut. */
void feedbacks_name(struct feedbacks *feedbacks, struct feedback *feedback,
                    const struct catalog *catalog) {
    if (feedback->named)
        return;
    struct spelling spelling = {.plan = &feedback->identity.plan};
    for (int i = 0; i < spelling.plan->variable_count; i++)
        spelling.names[i] = catalog->variables[feedback->variables[i]].name;
    memset(feedback->name, 0, sizeof feedback->name);
    FILE *out = must(fmemopen(feedback->name, sizeof feedback->name - NUMBER_ROOM, "w"));
    kind_write_name(out, feedback->identity.kind, &spelling);
    fclose(out);
    unsigned long last = last_number(feedbacks, feedback);
    if (last)
        snprintf(strchr(feedback->name, '\0'), NUMBER_ROOM, " #%u", (uint16_t)(last + 1));
    feedback->named = true;
}

static void recount(struct feedbacks *feedbacks, struct member *member) {
    size_t bytes = pool_bytes(member->feedback.pool);
    feedbacks->bytes += bytes - member->bytes;
    member->bytes = bytes;
    member->cells = pool_count(member->feedback.pool);
}

static struct member *least_worth_for_its_size(const struct feedbacks *feedbacks,
                                               uint32_t least_cells) {
    struct member *worst = NULL;
    double least = 0;
    for (size_t i = ANNOTATED_COUNT; i < feedbacks->count; i++) {
        struct member *member = feedbacks->members[i];
        if (member->cells < least_cells)
            continue;
        double worth = feedback_belief(&member->feedback) / (double)member->bytes;
        if (!worst || worth < least) {
            worst = member;
            least = worth;
        }
    }
    return worst;
}

void feedbacks_count_memory(struct feedbacks *feedbacks, struct feedback *feedback) {
    recount(feedbacks, (struct member *)feedback);
    for (struct member *worst; feedbacks->bytes > feedbacks->memory_limit &&
                               (worst = least_worth_for_its_size(feedbacks, 1));) {
        size_t excess = feedbacks->bytes - feedbacks->memory_limit;
        if (!pool_shrink(worst->feedback.pool, worst->bytes - MIN(excess, worst->bytes),
                         worst->cells)) {
            pool_free(worst->feedback.pool);
            worst->feedback.pool = NULL;
        }
        recount(feedbacks, worst);
    }
}

void feedbacks_trade_cells(struct feedbacks *feedbacks, struct feedback *feedback) {
    struct member *member = (struct member *)feedback, *worst;
    uint32_t cells = pool_count(feedback->pool), owed = cells - MIN(cells, member->cells);
    recount(feedbacks, member);
    while (owed && (double)feedbacks->bytes > TRADING_FULLNESS * (double)feedbacks->memory_limit &&
           (worst = least_worth_for_its_size(feedbacks, 2))) {
        uint32_t taken = MIN(owed, worst->cells / 2);
        pool_shrink(worst->feedback.pool, worst->bytes, worst->cells - taken);
        recount(feedbacks, worst);
        owed -= taken;
    }
    feedbacks_count_memory(feedbacks, feedback);
}

void feedbacks_note_donor(struct feedbacks *feedbacks, const struct feedback *feedback) {
    feedbacks->donors[feedbacks->donations++ % DONORS_KEPT] = feedback->id;
}

/* The better of two donors. A place that has none yet stands for any feedback, so that after a
 * resume the stale ones hand on their inputs too. */
const struct feedback *feedbacks_draw_donor(const struct feedbacks *feedbacks, struct rng *rng) {
    const struct feedback *best = NULL;
    for (int i = 0; i < 2; i++) {
        uint32_t place = rng_below(rng, MIN(feedbacks->donations, DONORS_KEPT) + LATER_IMPORTS);
        const struct feedback *drawn =
            place < MIN(feedbacks->donations, DONORS_KEPT)
                ? feedbacks_find(feedbacks, feedbacks->donors[place])
                : feedbacks_get(feedbacks, rng_below(rng, feedbacks->count));
        if (drawn && pool_count(drawn->pool) &&
            (!best || feedback_belief(drawn) > feedback_belief(best)))
            best = drawn;
    }
    return best;
}

uint64_t feedbacks_cells(const struct feedbacks *feedbacks) {
    uint64_t cells = 0;
    for (size_t i = 0; i < feedbacks->count; i++)
        cells += pool_count(feedbacks->members[i]->feedback.pool);
    return cells;
}

double feedbacks_share(const struct feedbacks *feedbacks, uint64_t now_ns) {
    struct arm all = {0};
    for (size_t i = 0; i < feedbacks->count; i++)
        all.cost_ns += feedbacks->members[i]->feedback.arm.cost_ns;
    return arm_share(&all, now_ns);
}
