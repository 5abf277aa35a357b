#include "sp_engine/stage/sharing.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/store/checkpoint.h"

#include <string.h>
#include <xxhash.h>

#define PUBLISHED_FEEDBACKS 12
#define PUBLISHED_CELLS 8
#define FILE_SIZE_LIMIT (16 << 20)
#define PEERS_PER_ROUND 4
#define LEAST_GAP_NS (100 * NS_PER_MS)
#define LONGEST_GAP_NS (600 * NS_PER_SECOND)
#define GAP_PER_COST 100
/* Looks at an unchanged file, and the least time they span, before its writer counts as dead. */
#define SILENT_LOOKS 3
#define SILENT_NS (30 * NS_PER_SECOND)
#define SIGN_OF_LIFE_NS (SILENT_NS / 2)

struct peer {
    uint64_t name_hash, file_hash, changed_ns;
    uint32_t silent_looks;
    bool takes_share;
};

struct sharing {
    const struct engine *engine;
    struct feedbacks *feedbacks;
    struct planner *planner;
    struct frontier *frontier;
    struct peer *peers;
    size_t peer_count, peer_capacity, next_peer;
    uint64_t own_hash, next_round_ns, next_visits_ns, spent_ns;
};

static uint64_t hash_of_name(const char *dir) {
    const char *slash = strrchr(dir, '/'), *name = slash ? slash + 1 : dir;
    return XXH3_64bits(name, strlen(name));
}

struct sharing *sharing_new(const struct engine *engine, struct feedbacks *feedbacks,
                            struct planner *planner, struct frontier *frontier) {
    struct sharing *sharing = xcalloc(1, sizeof *sharing);
    *sharing = (struct sharing){engine, feedbacks, planner, frontier,
                                .own_hash = hash_of_name(output_dir(engine->output))};
    return sharing;
}

void sharing_free(struct sharing *sharing) {
    if (sharing)
        free(sharing->peers);
    free(sharing);
}

/* Whoever draws the highest number has it, so a peer that comes or goes moves only its
 * own share. A feedback stays with the instance that widened or advanced it. */
static bool is_elsewhere(const struct sharing *sharing, const struct feedback *feedback) {
    if (feedback_is_annotated(feedback) || feedback->widened_from || feedback->account.edges_paid)
        return false;
    for (size_t i = 0; i < sharing->peer_count; i++)
        if (sharing->peers[i].takes_share && sp_mix(sharing->peers[i].name_hash ^ feedback->id) >
                                                 sp_mix(sharing->own_hash ^ feedback->id))
            return true;
    return false;
}

void sharing_divide(struct sharing *sharing) {
    if (!sharing->peer_count)
        return;
    for (size_t i = 0; i < feedbacks_count(sharing->feedbacks); i++) {
        struct feedback *feedback = feedbacks_get(sharing->feedbacks, i);
        feedback->elsewhere = is_elsewhere(sharing, feedback);
    }
    feedbacks_reweigh(sharing->feedbacks);
}

static struct label_list labels_for(const struct sharing *sharing,
                                    const struct feedback *const *chosen, size_t count) {
    uint32_t variables[PUBLISHED_FEEDBACKS * SP_CELL_DIMENSIONS];
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < chosen[i]->identity.plan.variable_count; k++)
            variables[listed++] = chosen[i]->variables[k];
    return labels_news(planner_labels(sharing->planner), variables, listed);
}

static void publish(struct sharing *sharing, uint32_t epoch) {
    const struct feedback *best[PUBLISHED_FEEDBACKS + 1];
    double weights[PUBLISHED_FEEDBACKS + 1];
    size_t count = 0;
    for (size_t i = 0; i < feedbacks_count(sharing->feedbacks); i++) {
        const struct feedback *feedback = feedbacks_get(sharing->feedbacks, i);
        if (!pool_count(feedback->pool) || feedback->standing != STANDING_PLANNED)
            continue;
        double weight = feedback_weight(feedback);
        size_t at = count;
        for (; at > 0 && weights[at - 1] < weight; at--) {
            best[at] = best[at - 1];
            weights[at] = weights[at - 1];
        }
        best[at] = feedback;
        weights[at] = weight;
        count = MIN(count + 1, PUBLISHED_FEEDBACKS);
    }
    /* The moment makes each file differ from the last, as a sign of life. */
    struct checkpoint_head head = {.epoch = epoch};
    timeline_add(&head.timeline,
                 (struct moment){.run_ms = ledger_totals(sharing->engine->ledger).run_ms});
    struct label_list labels = labels_for(sharing, best, count);
    struct bytes packed = checkpoint_pack(&head, best, count, PUBLISHED_CELLS, labels);
    output_write(sharing->engine->output, FRONTIER_FILE_NAME, packed);
    free((void *)packed.data);
    free(labels.items);
}

/* The peer's cells are not taken on trust: its inputs are run here. */
static void take(void *context, struct feedback *theirs) {
    struct sharing *sharing = context;
    struct feedback *ours = feedbacks_add(sharing->feedbacks, &theirs->identity);
    if (!ours || evaluator_stopped(sharing->engine->evaluator))
        return;
    planner_place(sharing->planner, ours);
    ours->prior =
        feedback_is_annotated(ours) ? ours->prior : MIN(MAX(ours->prior, theirs->prior), 1);
    if (!ours->account.executions && !feedback_is_annotated(ours))
        ours->elsewhere = true;
    if (ours->standing == STANDING_PLANNED && theirs->pool && !ours->retirements &&
        frontier_replay(sharing->frontier, ours, planner_catalog(sharing->planner), theirs->pool)) {
        account_follow(&ours->account, &theirs->account);
        feedbacks_note_donor(sharing->feedbacks, ours);
    }
    feedbacks_reweigh_one(sharing->feedbacks, ours);
}

static void take_label(void *context, struct known_label known) {
    planner_hear_label(((struct sharing *)context)->planner, known);
}

static struct peer *peer_named(struct sharing *sharing, uint64_t name_hash) {
    for (size_t i = 0; i < sharing->peer_count; i++)
        if (sharing->peers[i].name_hash == name_hash)
            return &sharing->peers[i];
    sharing->peers =
        grow(sharing->peers, &sharing->peer_capacity, sharing->peer_count + 1, sizeof(struct peer));
    sharing->peers[sharing->peer_count] = (struct peer){.name_hash = name_hash};
    return &sharing->peers[sharing->peer_count++];
}

/* Returns whether the peer's part in the division has changed. A damaged file is
 * passed over in silence, since the next will replace it. */
static bool visit(struct sharing *sharing, const char *dir) {
    struct peer *peer = peer_named(sharing, hash_of_name(dir));
    bool took_share = peer->takes_share;
    char *path = xformat("%s/" FRONTIER_FILE_NAME, dir);
    size_t size = 0;
    uint8_t *data = file_read(path, FILE_SIZE_LIMIT, &size, NULL);
    uint64_t hash = data ? XXH3_64bits(data, size) : peer->file_hash;
    if (hash != peer->file_hash) {
        struct checkpoint_head head;
        checkpoint_unpack((struct bytes){data, size}, &head,
                          &(struct checkpoint_reader){FILE_SIZE_LIMIT, take, sharing, take_label});
        /* The first look cannot tell a live peer from a folder that one left behind. */
        *peer = (struct peer){peer->name_hash, hash, monotonic_ns(),
                              .takes_share = peer->file_hash && head.epoch};
    } else if (++peer->silent_looks > SILENT_LOOKS &&
               monotonic_ns() - peer->changed_ns > SILENT_NS) {
        peer->takes_share = false;
    }
    free(data);
    free(path);
    return peer->takes_share != took_share;
}

/* With a slow target, one peer's inputs are all that a round can afford. */
static void visit_some(struct sharing *sharing, const char *const *dirs, size_t count,
                       uint64_t start_ns) {
    const struct clock *clock = sharing->engine->clock;
    bool changed = false;
    uint64_t gap_ns = 0;
    for (size_t i = 0; i < MIN(count, PEERS_PER_ROUND) && gap_ns < SIGN_OF_LIFE_NS; i++) {
        changed |= visit(sharing, dirs[sharing->next_peer++ % count]);
        gap_ns = (clock_now(clock) - start_ns) * GAP_PER_COST;
    }
    if (changed)
        sharing_divide(sharing);
    sharing->next_visits_ns = clock_now(clock) + MIN(MAX(gap_ns, LEAST_GAP_NS), LONGEST_GAP_NS);
}

void sharing_tend(struct sharing *sharing, const struct sync *sync, uint32_t epoch) {
    const char *const *dirs = NULL;
    size_t count = sync_own_peers(sync, &dirs);
    uint64_t start_ns = clock_now(sharing->engine->clock);
    if (!count || start_ns < sharing->next_round_ns)
        return;
    publish(sharing, epoch);
    if (start_ns >= sharing->next_visits_ns)
        visit_some(sharing, dirs, count, start_ns);
    uint64_t now_ns = clock_now(sharing->engine->clock);
    sharing->next_round_ns = MIN(sharing->next_visits_ns, now_ns + SIGN_OF_LIFE_NS);
    sharing->spent_ns += now_ns - start_ns;
}

uint64_t sharing_spent_ns(const struct sharing *sharing) {
    return sharing->spent_ns;
}
