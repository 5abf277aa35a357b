/* status.h: a snapshot of a campaign, for the files and screens that show it. */
#ifndef SP_ENGINE_OUTPUT_STATUS_H
#define SP_ENGINE_OUTPUT_STATUS_H

#include "sp_engine/exec/exec.h"
#include "sp_engine/output/edge_record.h"

#define STATUS_FEEDBACKS 8

struct feedback_status {
    char name[96];      /* Such as "rvcf(row, column)". The target's text: not trusted. */
    const char *status; /* "live", "saturated", "noisy"... */
    uint32_t cells;
    uint64_t executions, edges_paid;
    double share; /* Of recent time, from 0 to 1. */
};

/* What a resumed campaign carries on from. */
struct totals {
    uint64_t run_ms, executions, cycles, cycles_without_finds;
    uint64_t found, imported;                  /* Queue entries. */
    uint64_t last_find, last_crash, last_hang; /* Unix seconds; 0 for never. */
    uint64_t executions_at_crash;
    uint64_t slowest_ms;
    struct edge_record edge_record; /* In a status, output_update() brings it up to date. */
    /* The run_ms at which this process last queued an input for a hit count alone, and for an
     * annotated state alone; 0 for never. */
    uint64_t last_count_ms, last_state_ms;
};

struct status {
    struct totals totals;
    uint64_t session_ms, session_executions; /* Since this process began. */
    uint64_t starting_executions; /* Of those, before fuzzing began. See output_update(). */
    double mean_input_size;       /* Over this process's executions. */
    uint64_t end_ns;              /* As stopping_foresee() gives it. */
    const char *stage;
    bool target_busy; /* It is in the middle of a batch, and may be using its input file. */
    struct exec_info target;
    uint32_t timeout_ms;
    uint32_t queue_size, favoured, pending, pending_favoured, unstable_entries;
    uint32_t current_entry, max_depth;
    uint32_t edges_found, unstable_edges;
    uint32_t saved_crashes, saved_hangs;
    uint64_t total_crashes, total_timeouts; /* Of this process. */
    uint32_t learnt_tokens, checksums;
    uint64_t inspected; /* Runs of the builds of -w. */
    uint64_t calibration_ms, trim_ms, compare_ms, sync_ms, inference_ms, checkpoint_ms;

    bool inferring;
    uint32_t epoch, variables, candidates;
    uint64_t cells;                                     /* In all pools. */
    double state_share;                                 /* Of recent time. */
    struct feedback_status feedbacks[STATUS_FEEDBACKS]; /* The busiest lately, first. */
    size_t feedback_count;
};

double per_second(uint64_t count, uint64_t ms);
double status_coverage(const struct status *status);  /* Percent. */
double status_stability(const struct status *status); /* Percent. */

/* "persistent", "rewind" or "fork". */
const char *status_mode(const struct exec_info *target);

/* Starts as zeros. */
struct speedometer {
    struct speed_sample {
        uint64_t ms, executions;
    } older, newer;
};

/* Executions a second, over about the last `window_ms`. */
double speedometer_read(struct speedometer *meter, const struct status *status, uint64_t window_ms);

#endif
