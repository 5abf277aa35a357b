#include "sp_engine/output/status_sum.h"

#include "sp_base/alloc.h"

#include <string.h>

#define ADD(field) (sum->field += part->field)
#define GREATEST(field) (sum->field = MAX(sum->field, part->field))

static double blend(double mean, double value, double weight) {
    return mean + (value - mean) * weight;
}

static int by_share(const void *left, const void *right) {
    const struct feedback_status *a = left, *b = right;
    return ORDER(b->share, a->share);
}

static void add_feedback(struct feedback_status *sum, const struct feedback_status *part) {
    ADD(executions);
    ADD(edges_paid);
    ADD(share);
    GREATEST(cells);
}

/* `weight` is the part's share of all the instances so far. */
static void add_feedbacks(struct status *sum, const struct status *part, double weight) {
    struct feedback_status all[2 * STATUS_FEEDBACKS];
    size_t count = sum->feedback_count;
    for (size_t i = 0; i < count; i++) {
        all[i] = sum->feedbacks[i];
        all[i].share *= 1 - weight;
    }
    for (size_t i = 0; i < part->feedback_count; i++) {
        struct feedback_status next = part->feedbacks[i];
        next.share *= weight;
        size_t same = 0;
        while (same < sum->feedback_count && strcmp(all[same].name, next.name) != 0)
            same++;
        if (same < sum->feedback_count)
            add_feedback(&all[same], &next);
        else
            all[count++] = next;
    }
    qsort(all, count, sizeof *all, by_share);
    sum->feedback_count = MIN(count, STATUS_FEEDBACKS);
    memcpy(sum->feedbacks, all, sum->feedback_count * sizeof *all);
}

/* Instances may have run for different times, so a moment is compared by how long ago it was.
 * Returns the moment in a campaign of `run_ms`, which is no shorter than the instance's. */
static uint64_t moment_in(uint64_t run_ms, const struct totals *totals, uint64_t moment_ms) {
    return moment_ms ? moment_ms + (run_ms - totals->run_ms) : 0;
}

#define LATEST(field)                                                                              \
    (sum->field = MAX(moment_in(run_ms, sum, sum->field), moment_in(run_ms, part, part->field)))

static void add_times(struct totals *sum, const struct totals *part) {
    uint64_t run_ms = MAX(sum->run_ms, part->run_ms);
    LATEST(edge_record.set_ms);
    LATEST(last_count_ms);
    LATEST(last_state_ms);
    sum->run_ms = run_ms;
}

void status_add(struct status *sum, const struct status *part) {
    if (!part->session_executions)
        return;
    if (part->edges_found >= sum->edges_found) {
        sum->target = part->target;
        sum->edges_found = part->edges_found;
        sum->unstable_edges = part->unstable_edges;
        sum->queue_size = part->queue_size;
        sum->favoured = part->favoured;
        sum->pending = part->pending;
    }
    ADD(session_executions);
    ADD(starting_executions);
    ADD(totals.executions);
    ADD(totals.found);
    ADD(totals.imported);
    ADD(saved_crashes);
    ADD(saved_hangs);
    ADD(total_crashes);
    ADD(total_timeouts);
    ADD(cells);
    GREATEST(session_ms);
    add_times(&sum->totals, &part->totals);
    GREATEST(totals.cycles);
    GREATEST(totals.last_find);
    GREATEST(totals.last_crash);
    GREATEST(totals.last_hang);
    GREATEST(timeout_ms);
    GREATEST(inferring);
    GREATEST(epoch);
    GREATEST(variables);
    GREATEST(candidates);
    double weight = (double)part->session_executions / (double)sum->session_executions;
    sum->mean_input_size = blend(sum->mean_input_size, part->mean_input_size, weight);
    sum->state_share = blend(sum->state_share, part->state_share, weight);
    add_feedbacks(sum, part, weight);
}
