/* progress.h: a line every few seconds on how far a long piece of work has come. Give an executor
 * progress_pulse(), and its runs are counted and its waits shown. Short work prints nothing. */
#ifndef SP_ENGINE_TOOL_PROGRESS_H
#define SP_ENGINE_TOOL_PROGRESS_H

#include "sp_engine/exec/exec.h"

#include <stdio.h>

/* All zeros shows nothing. Processes may share one, in shared memory. */
struct progress {
    FILE *out;
    const char *work; /* Such as "Minimizing"; NULL if the total is known. */
    size_t total;
    size_t bytes_left; /* Of what is being shortened, if the owner keeps it up to date. */
    uint64_t began_ns;
    _Atomic size_t done;
    _Atomic uint64_t shown_ns;
};

/* For running `total` inputs, once each. With `out` NULL, neither shows anything. */
struct progress progress_begin(FILE *out, size_t total);
/* For work whose runs cannot be counted beforehand. Borrows the text. */
struct progress progress_begin_work(FILE *out, const char *work);

/* Counts runs, or with 0 only lets time pass. Accepts NULL, for work that is not shown. */
void progress_add(struct progress *progress, size_t runs);

/* For exec_config. Borrows `progress`, which may be begun later, and more than once. */
struct exec_pulse progress_pulse(struct progress *progress);

#endif
