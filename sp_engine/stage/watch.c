#include "sp_engine/stage/watch.h"

static bool run_focused(struct watch *watch, struct bytes input) {
    const struct engine *engine = watch->engine;
    if (evaluator_stopped(engine->evaluator) ||
        clock_now(engine->clock) > watch->attempt.deadline_ns)
        return false;
    exec_set_focus(engine->executor, watch->goal.place);
    return trial_run(&watch->trial, engine, watch->attempt, input);
}

bool watch_begin(struct watch *watch, const struct engine *engine, struct attempt attempt,
                 struct bytes input, const struct sp_compare *goal) {
    watch->engine = engine;
    watch->attempt = attempt;
    watch->attempt.flags |= EXEC_FOCUS;
    watch->goal = *goal;
    watch->meeting = 0;
    if (!run_focused(watch, input))
        return false;
    for (size_t i = 0; i < watch->trial.compare_count; i++) {
        const struct sp_compare *seen = &watch->trial.compares[i];
        if (seen->place != goal->place)
            continue;
        if (memcmp(seen->left, goal->left, goal->left_size) == 0 &&
            (goal->right_is_constant || memcmp(seen->right, goal->right, goal->right_size) == 0))
            return true;
        watch->meeting++;
    }
    return false;
}

static bool read_meeting(void *context, struct bytes variant, struct sp_compare *reading) {
    struct watch *watch = context;
    if (!run_focused(watch, variant))
        return false;
    for (size_t i = 0, before = watch->meeting; i < watch->trial.compare_count; i++) {
        *reading = watch->trial.compares[i];
        if (reading->place != watch->goal.place || before--)
            continue;
        /* A switch tells only of its first case. */
        if (reading->operands == SP_OPERANDS_INTEGERS && watch->goal.right_is_constant)
            memcpy(reading->right, watch->goal.right, sizeof reading->right);
        return reading->operands == watch->goal.operands;
    }
    return false;
}

struct gauge watch_gauge(struct watch *watch) {
    return (struct gauge){read_meeting, watch};
}

void watch_release(struct watch *watch) {
    trial_release(&watch->trial);
}
