/* The stage in which instances of ours in one folder tell each other about state.
 *
 * Each publishes its best feedbacks, with their accounts and newest inputs, in one small file that
 * it replaces whole, and reads those of the others. They split the candidates by a hash of feedback
 * and instance name, so they need not agree on anything but who is alive. A peer counts as alive
 * while its file keeps changing; no clock is compared with another machine's. */
#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/stage.h"
#include "sp_engine/store/checkpoint.h"

#include <string.h>
#include <xxhash.h>

#define FRONTIER_FILE_NAME "sp_frontier"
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
    struct peer *peers;
    size_t peer_count, peer_capacity, next_peer;
    uint64_t own_hash, next_round_ns, next_visits_ns, spent_ns;
};

static uint64_t hash_of_name(const char *dir) {
    const char *slash = strrchr(dir, '/'), *name = slash ? slash + 1 : dir;
    return XXH3_64bits(name, strlen(name));
}

static void divide(struct sharing *sharing) {
    uint64_t *living = xcalloc(sharing->peer_count, sizeof *living);
    size_t count = 0;
    for (size_t i = 0; i < sharing->peer_count; i++)
        if (sharing->peers[i].takes_share)
            living[count++] = sharing->peers[i].name_hash;
    feedbacks_divide(sharing->engine->feedbacks, sharing->own_hash, living, count);
    free(living);
}

static struct label_list labels_for(const struct sharing *sharing,
                                    const struct feedback *const *chosen, size_t count) {
    uint32_t variables[PUBLISHED_FEEDBACKS * SP_CELL_DIMENSIONS];
    size_t listed = 0;
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < chosen[i]->identity.plan.variable_count; k++)
            variables[listed++] = chosen[i]->variables[k];
    return labels_news(planner_labels(sharing->engine->planner), variables, listed);
}

static void publish(struct sharing *sharing, uint32_t epoch) {
    const struct feedback *best[PUBLISHED_FEEDBACKS + 1];
    double weights[PUBLISHED_FEEDBACKS + 1];
    size_t count = 0;
    for (size_t i = 0; i < feedbacks_count(sharing->engine->feedbacks); i++) {
        const struct feedback *feedback = feedbacks_get(sharing->engine->feedbacks, i);
        if (!pool_count(feedback->pool) || feedback->standing != STANDING_PLANNED)
            continue;
        double weight = feedback_belief(feedback);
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
    struct feedback *ours = feedbacks_add(sharing->engine->feedbacks, &theirs->identity);
    if (!ours || evaluator_stopped(sharing->engine->evaluator))
        return;
    planner_place(sharing->engine->planner, ours);
    if (!feedback_is_annotated(ours) && !feedback_has_record(ours)) {
        ours->prior = MAX(ours->prior, theirs->prior);
        ours->elsewhere = true;
    }
    if (ours->standing == STANDING_PLANNED && theirs->pool &&
        frontier_replay(sharing->engine->frontier, ours, theirs->pool)) {
        account_follow(&ours->account, &theirs->account);
        feedbacks_note_donor(sharing->engine->feedbacks, ours);
    }
    feedbacks_count_memory(sharing->engine->feedbacks, ours);
    feedbacks_note_change(sharing->engine->feedbacks);
}

static void take_label(void *context, struct known_label known) {
    planner_hear_label(((struct sharing *)context)->engine->planner, known);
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
        divide(sharing);
    sharing->next_visits_ns = clock_now(clock) + MIN(MAX(gap_ns, LEAST_GAP_NS), LONGEST_GAP_NS);
}

static bool ready(void *self) {
    const struct sharing *sharing = self;
    const char *const *dirs = NULL;
    return sync_own_peers(sharing->engine->sync, &dirs) &&
           clock_now(sharing->engine->clock) >= sharing->next_round_ns;
}

static void run(void *self, uint64_t budget_ns) {
    (void)budget_ns;
    struct sharing *sharing = self;
    const struct engine *engine = sharing->engine;
    const char *const *dirs = NULL;
    size_t count = sync_own_peers(engine->sync, &dirs);
    uint64_t start_ns = clock_now(engine->clock);
    /* An epoch of 0 tells the others that this instance takes no share of the candidates. */
    publish(sharing, engine->inferring ? planner_epoch(engine->planner) : 0);
    if (start_ns >= sharing->next_visits_ns)
        visit_some(sharing, dirs, count, start_ns);
    uint64_t now_ns = clock_now(engine->clock);
    sharing->next_round_ns = MIN(sharing->next_visits_ns, now_ns + SIGN_OF_LIFE_NS);
    sharing->spent_ns += now_ns - start_ns;
}

static void describe(const void *self, struct status *status) {
    status->sync_ms += ((const struct sharing *)self)->spent_ns / NS_PER_MS;
}

static void release(void *self) {
    free(((struct sharing *)self)->peers);
    free(self);
}

struct stage sharing_stage(const struct engine *engine) {
    struct sharing *sharing = xcalloc(1, sizeof *sharing);
    *sharing = (struct sharing){engine, .own_hash = hash_of_name(output_dir(engine->output))};
    return (struct stage){STAGE_ON_DEMAND, ready, run, describe, .free = release, .self = sharing};
}
