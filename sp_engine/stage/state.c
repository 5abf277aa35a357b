/* The stages that give feedbacks their turns. With IJON_SCHEDULE_MAXMAP, those that push a value to
 * its extreme have a stage of their own, with a fixed part of the turns. */
#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/stage/frontier.h"
#include "sp_engine/stage/stage.h"
#include "sp_engine/state/scheduler.h"

struct state_stage {
    const struct engine *engine;
    struct scheduler *scheduler;
    uint64_t plan_serial;
    struct feedback *picked;
};

static bool ready(void *self) {
    struct state_stage *stage = self;
    const struct plan *plan = planner_current(stage->engine->planner);
    if (stage->plan_serial != plan->serial)
        scheduler_follow(stage->scheduler, plan->candidates);
    stage->plan_serial = plan->serial;
    stage->picked = scheduler_pick(stage->scheduler, clock_now(stage->engine->clock));
    return stage->picked && !stage->engine->options->mutation.custom_only;
}

static bool ready_by_lot(void *self) {
    const struct engine *engine = ((struct state_stage *)self)->engine;
    int percent = engine->options->inference.max_queue_percent;
    return percent > 0 && rng_percent(engine->rng, percent) && ready(self);
}

static void run(void *self, uint64_t budget_ns) {
    struct state_stage *stage = self;
    const struct engine *engine = stage->engine;
    struct reading start = engine_reading(engine);
    struct harvest harvest =
        frontier_turn(engine->frontier, stage->picked,
                      scheduler_turn_ns(stage->scheduler, stage->picked, budget_ns));
    scheduler_charge(stage->scheduler, stage->picked, engine_outcome(engine, &start), harvest,
                     clock_now(engine->clock));
}

static void list_if_busy(struct status *status, const struct feedback *feedback, double share) {
    size_t at = status->feedback_count;
    for (; at > 0 && status->feedbacks[at - 1].share < share; at--)
        if (at < STATUS_FEEDBACKS)
            status->feedbacks[at] = status->feedbacks[at - 1];
    if (at == STATUS_FEEDBACKS)
        return;
    status->feedback_count = MIN(status->feedback_count + 1, STATUS_FEEDBACKS);
    status->feedbacks[at] = (struct feedback_status){.status = feedback_status(feedback),
                                                     .cells = pool_count(feedback->pool),
                                                     .executions = feedback->account.executions,
                                                     .edges_paid = feedback->account.edges_paid,
                                                     .share = share};
    snprintf(status->feedbacks[at].name, sizeof status->feedbacks[at].name, "%s", feedback->name);
}

static void describe(const void *self, struct status *status) {
    const struct engine *engine = ((const struct state_stage *)self)->engine;
    uint64_t now_ns = clock_now(engine->clock);
    status->state_share = feedbacks_share(engine->feedbacks, now_ns);
    status->cells = feedbacks_cells(engine->feedbacks);
    for (size_t i = 0; i < feedbacks_count(engine->feedbacks); i++) {
        const struct feedback *feedback = feedbacks_get(engine->feedbacks, i);
        if (feedback->standing != STANDING_PLANNED)
            continue;
        status->candidates += !feedback_is_annotated(feedback);
        if (pool_count(feedback->pool))
            list_if_busy(status, feedback, arm_share(&feedback->arm, now_ns));
    }
}

static void release(void *self) {
    scheduler_free(((struct state_stage *)self)->scheduler);
    free(self);
}

static unsigned kinds_set_apart(const struct engine *engine) {
    return engine->options->inference.max_queue_percent < 0 ? 0 : kinds_with_plan(SP_PLAN_EXTREME);
}

static struct state_stage *stage_for(const struct engine *engine, unsigned kinds) {
    struct state_stage *stage = xcalloc(1, sizeof *stage);
    *stage = (struct state_stage){engine, .scheduler = scheduler_new(engine->feedbacks, kinds)};
    return stage;
}

struct stage state_stage(const struct engine *engine) {
    return (struct stage){
        STATE_BELIEF, ready,           run,
        describe,     .free = release, .self = stage_for(engine, ~kinds_set_apart(engine))};
}

struct stage maxima_stage(const struct engine *engine) {
    return (struct stage){STAGE_ON_DEMAND, ready_by_lot, run, .free = release,
                          .self = stage_for(engine, kinds_set_apart(engine))};
}
