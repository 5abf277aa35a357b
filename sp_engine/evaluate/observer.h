/* observer.h: how a campaign tells the screen, the log and triage what is happening, and at its
 * end what it has done. */
#ifndef SP_ENGINE_EVALUATE_OBSERVER_H
#define SP_ENGINE_EVALUATE_OBSERVER_H

#include "sp_engine/output/status.h"

/* A crash or hang that has just been saved, or an earlier crash that is still there. All of it is
 * borrowed for the call. */
struct fault_event {
    const char *path; /* In crashes/ or hangs/. */
    int signal;
    bool is_hang;
    bool replayed;               /* It was in crashes/ when the campaign began. */
    const struct bytes *history; /* What the process had run before it, oldest first. */
    size_t history_count;
    const char *feedback; /* Name of the state feedback that led to it, or NULL. */
    uint64_t end_ns;      /* As stopping_foresee() gives it. */
};

enum fault_answer {
    FAULT_GO_ON,
    FAULT_SHOW_REPEATS, /* Go on, and also save some crashes that look like earlier ones. */
    FAULT_STOP,
};

/* None of these may be NULL. */
struct campaign_observer {
    /* Once, when there is a seed to fuzz and the new ones have all run. False stops the campaign.
     */
    bool (*ready)(void *context, const struct status *status);
    /* A few times a second, and at the end with `last` set. False stops it too. */
    bool (*progress)(void *context, const struct status *status, bool last);
    enum fault_answer (*fault)(void *context, const struct fault_event *fault);
    void *context;
};

enum campaign_phase { PHASE_NONE, PHASE_STARTING, PHASE_SEEDS, PHASE_FUZZING };

/* Of the inputs that a campaign began with: seeds, earlier crashes and the earlier queue. */
struct seed_tally {
    size_t first, first_run; /* Those that must run before fuzzing begins; those that did. */
    size_t entries_left;     /* Of the earlier queue, not run again so far. */
    size_t usable, crashed, slow;
    size_t novel;  /* Usable ones that added coverage. */
    size_t failed; /* Usable ones on which the program exited with an error. */
    int exit_code; /* The last such. */
};

/* All zero is that of a campaign that never began. */
struct campaign_record {
    enum campaign_phase phase; /* The last that it reached. */
    const char *stopped;       /* Why, as a static phrase; NULL after a refusal. */
    bool signalled;            /* A signal came before any limit. */
    char *refusal;             /* Cause and cure, if no seed was of use. The caller frees it. */
    struct bytes bad_seed;     /* One that crashed, hung or failed, if any. The caller frees it. */
    struct seed_tally seeds;
    struct exec_info target;
    uint64_t mutants, clean_mutants; /* Run; and neither crashed nor hung. */
    uint32_t edges;
    bool one_path;      /* Every input that was kept had the same coverage. */
    bool ignores_input; /* And the target did not read the one that it was tried on. */
};

#endif
