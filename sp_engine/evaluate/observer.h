/* observer.h: how a campaign tells the screen, the log and triage what is happening. */
#ifndef SP_ENGINE_EVALUATE_OBSERVER_H
#define SP_ENGINE_EVALUATE_OBSERVER_H

#include "sp_engine/output/status.h"

/* A crash whose coverage is new, or an earlier one that still crashes. All of it
 * is borrowed for the call. */
struct crash_event {
    const char *path; /* In crashes/. */
    struct bytes input;
    int signal;
    bool replayed;               /* It was in crashes/ when the campaign began. */
    const struct bytes *history; /* What the process had run before it, oldest first. */
    size_t history_count;
    const char *feedback; /* Name of the state feedback that led to it, or NULL. */
    uint64_t end_ns;      /* As stopping_foresee() gives it. */
};

/* None of these may be NULL. */
struct campaign_observer {
    /* Once, when the seeds have been run. */
    void (*ready)(void *context, const struct status *status);
    /* A few times a second, and at the end with `last` set. */
    void (*progress)(void *context, const struct status *status, bool last);
    /* Returns false to stop the campaign. */
    bool (*crash)(void *context, const struct crash_event *crash);
    void *context;
};

#endif
