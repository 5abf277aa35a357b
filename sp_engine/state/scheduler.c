#include "sp_engine/state/scheduler.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

#include <math.h>
#include <string.h>

/* The feedbacks in which one variable has the best score. Each kind of annotation counts as a
 * variable, ahead of those in the catalog. */
struct family {
    struct feedback *first;
    bool proposed; /* The present plan's candidates for the variable have been added. */
};

struct scheduler {
    struct feedbacks *feedbacks;
    unsigned kinds;
    struct candidates *candidates;
    struct family *families;
    struct arm *arms; /* One for each family. */
    size_t count;
    uint64_t changes_seen;
    double run_ns; /* The mean cost of one execution in the last turn. */
    struct arm *sibling_arms;
    size_t sibling_capacity;
};

static size_t family_of(const struct scheduler *scheduler, const struct feedback *feedback) {
    if (feedback_is_annotated(feedback))
        return feedback->identity.source - SP_CELL_MARK;
    uint32_t best = feedback->variables[0];
    for (int i = 1; i < feedback->identity.plan.variable_count; i++)
        if (candidates_score(scheduler->candidates, feedback->variables[i]) >
            candidates_score(scheduler->candidates, best))
            best = feedback->variables[i];
    return ANNOTATED_COUNT + best;
}

static double belief_in(const struct feedback *feedback) {
    /* Annotations that the target does not have never get a cell. */
    if (feedback_is_annotated(feedback) && !pool_count(feedback->pool))
        return 0;
    return feedback_belief(feedback) * (feedback->elsewhere ? ELSEWHERE_BELIEF : 1);
}

static void reweigh(struct scheduler *scheduler, size_t index) {
    const struct family *family = &scheduler->families[index];
    double belief = 0;
    if (index >= ANNOTATED_COUNT && !family->proposed && scheduler->candidates)
        belief = candidates_score(scheduler->candidates, index - ANNOTATED_COUNT);
    for (const struct feedback *each = family->first; each; each = each->sibling)
        belief = fmax(belief, belief_in(each));
    scheduler->arms[index].belief = pow(belief, VARIABLE_POWER);
}

/* A variable that the traces have missed, after a resume for instance, still has a little. */
static double joint_score(const struct scheduler *scheduler, const struct feedback *feedback) {
    double score = FLOOR_SHARE / (double)scheduler->count;
    for (int i = 0; i < feedback->identity.plan.variable_count; i++)
        score += candidates_score(scheduler->candidates, feedback->variables[i]);
    return score;
}

static bool is_ours(const struct scheduler *scheduler, const struct feedback *feedback) {
    return feedback->standing == STANDING_PLANNED &&
           scheduler->kinds >> feedback->identity.kind & 1 &&
           (scheduler->candidates || feedback_is_annotated(feedback));
}

static void join_family(struct scheduler *scheduler, struct feedback *feedback) {
    struct feedback **place = &scheduler->families[family_of(scheduler, feedback)].first;
    while (*place && *place != feedback)
        place = &(*place)->sibling;
    if (!*place) {
        feedback->sibling = NULL;
        *place = feedback;
    }
}

/* Priors follow their variables' scores, so a mistake of an early plan does not last. */
static void rebuild_families(struct scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->count; i++)
        scheduler->families[i].first = NULL;
    for (size_t i = 0; i < feedbacks_count(scheduler->feedbacks); i++) {
        struct feedback *feedback = feedbacks_get(scheduler->feedbacks, i);
        if (!is_ours(scheduler, feedback))
            continue;
        join_family(scheduler, feedback);
        if (feedback_is_annotated(feedback))
            continue;
        double score = joint_score(scheduler, feedback);
        feedback->fit = feedback->fit ? feedback->fit : fmin(1, feedback->prior / score);
        feedback->prior = feedback->fit * score;
    }
    for (size_t i = 0; i < scheduler->count; i++)
        reweigh(scheduler, i);
    scheduler->changes_seen = feedbacks_changes(scheduler->feedbacks);
}

void scheduler_follow(struct scheduler *scheduler, struct candidates *candidates) {
    size_t count = ANNOTATED_COUNT;
    if (candidates)
        count += candidates_ranking(candidates)->catalog->variable_count;
    scheduler->candidates = candidates;
    scheduler->arms = xrealloc(scheduler->arms, count, sizeof *scheduler->arms);
    for (size_t i = scheduler->count; i < count; i++)
        scheduler->arms[i] = (struct arm){0};
    scheduler->count = count;
    free(scheduler->families);
    scheduler->families = xcalloc(count, sizeof *scheduler->families);
    /* This plan decides anew how well an untried feedback fits. */
    for (size_t i = ANNOTATED_COUNT; i < feedbacks_count(scheduler->feedbacks); i++) {
        struct feedback *feedback = feedbacks_get(scheduler->feedbacks, i);
        if (is_ours(scheduler, feedback) && !feedback_has_record(feedback) &&
            !feedback->widened_from)
            feedback->prior = feedback->fit = 0;
    }
    rebuild_families(scheduler);
}

struct scheduler *scheduler_new(struct feedbacks *feedbacks, unsigned kinds) {
    struct scheduler *scheduler = xcalloc(1, sizeof *scheduler);
    scheduler->feedbacks = feedbacks;
    scheduler->kinds = kinds;
    scheduler_follow(scheduler, NULL);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler) {
    if (!scheduler)
        return;
    free(scheduler->families);
    free(scheduler->arms);
    free(scheduler->sibling_arms);
    free(scheduler);
}

/* `narrower` is the id of the feedback that they were widened from, or 0. */
static void adopt(struct scheduler *scheduler, struct candidate_list list, uint64_t narrower) {
    const struct catalog *catalog = candidates_ranking(scheduler->candidates)->catalog;
    for (size_t i = 0; i < list.count; i++) {
        const struct candidate *candidate = &list.items[i];
        struct feedback_identity identity = feedback_identity_of(candidate, catalog);
        struct feedback *feedback = scheduler->kinds >> candidate->kind & 1
                                        ? feedbacks_add(scheduler->feedbacks, &identity)
                                        : NULL;
        if (!feedback)
            continue;
        memcpy(feedback->variables, candidate->variables, sizeof feedback->variables);
        feedback->standing = STANDING_PLANNED;
        feedback->prior = fmax(feedback->prior, candidate->prior);
        feedback->fit = fmin(1, feedback->prior / joint_score(scheduler, feedback));
        if (narrower) {
            feedback->widened_from = narrower;
            feedback->elsewhere = false;
        }
        join_family(scheduler, feedback);
        reweigh(scheduler, family_of(scheduler, feedback));
    }
}

/* Judging a feedback takes a few rounds, however slow the target is. */
static uint64_t trial_ns(const struct scheduler *scheduler) {
    return MAX(LEAST_TURN_NS, (uint64_t)(scheduler->run_ns * ROUND_MUTANTS));
}

static struct feedback *pick_sibling(struct scheduler *scheduler, const struct family *family,
                                     uint64_t now_ns) {
    size_t count = 0;
    for (struct feedback *each = family->first; each; each = each->sibling, count++) {
        scheduler->sibling_arms = grow(scheduler->sibling_arms, &scheduler->sibling_capacity,
                                       count + 1, sizeof(struct arm));
        each->arm.belief = pow(belief_in(each), SIBLING_POWER);
        scheduler->sibling_arms[count] = each->arm;
    }
    struct feedback *picked = family->first;
    size_t index = arms_pick(scheduler->sibling_arms, count, now_ns, trial_ns(scheduler));
    while (index-- && picked && picked->sibling)
        picked = picked->sibling;
    return picked;
}

struct feedback *scheduler_pick(struct scheduler *scheduler, uint64_t now_ns) {
    /* Annotations gain cells in any turn. */
    for (size_t i = 0; i < ANNOTATED_COUNT; i++)
        reweigh(scheduler, i);
    for (;;) {
        feedbacks_make_room(scheduler->feedbacks);
        if (scheduler->changes_seen != feedbacks_changes(scheduler->feedbacks))
            rebuild_families(scheduler);
        size_t index = arms_pick(scheduler->arms, scheduler->count, now_ns, trial_ns(scheduler));
        if (index == scheduler->count)
            return NULL;
        struct family *family = &scheduler->families[index];
        if (family->proposed || index < ANNOTATED_COUNT)
            return pick_sibling(scheduler, family, now_ns);
        family->proposed = true;
        adopt(scheduler, candidates_of(scheduler->candidates, index - ANNOTATED_COUNT), 0);
        reweigh(scheduler, index);
    }
}

/* A feedback's turns grow no faster than the time that it has had, so a trial stays cheap in an
 * old run. */
uint64_t scheduler_turn_ns(const struct scheduler *scheduler, const struct feedback *feedback,
                           uint64_t budget_ns) {
    uint64_t overhead_ns = NS_PER_CHORE * (scheduler->count + pool_count(feedback->pool));
    return MAX(MIN(budget_ns, feedback->account.spent_ns), MAX(LEAST_TURN_NS, overhead_ns));
}

void scheduler_charge(struct scheduler *scheduler, struct feedback *feedback,
                      struct outcome outcome, struct harvest harvest, uint64_t now_ns) {
    struct account *account = &feedback->account;
    account_charge(account, outcome, harvest);
    arm_charge(&feedback->arm, outcome, now_ns);
    arm_charge(&scheduler->arms[family_of(scheduler, feedback)], outcome, now_ns);
    scheduler->run_ns = (double)outcome.ns / (double)MAX(outcome.runs, 1);
    if (harvest.advances)
        feedbacks_note_donor(scheduler->feedbacks, feedback);
    /* Again at each doubling of its runs, since later plans know better partners. */
    if (!feedback_is_annotated(feedback) && account_is_saturated(account) &&
        account->executions > 2 * feedback->widened_at) {
        feedback->widened_at = account->executions;
        adopt(scheduler,
              candidates_wider(scheduler->candidates, feedback_candidate(feedback),
                               pool_count(feedback->pool)),
              feedback->id);
    }
    reweigh(scheduler, family_of(scheduler, feedback));
    feedbacks_trade_cells(scheduler->feedbacks, feedback);
}
