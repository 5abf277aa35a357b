/* inspection.h: runs chosen inputs again in the sanitizer builds of -w. After "SAND: Decoupling
 * Sanitization from Fuzzing for Low Overhead". */
#ifndef SP_ENGINE_EVALUATE_INSPECTION_H
#define SP_ENGINE_EVALUATE_INSPECTION_H

#include "sp_engine/options/options.h"
#include "sp_engine/schedule/clock.h"

struct inspection;

/* Starts each build as `main` was started. Borrows the options and the clock. Returns NULL if there
 * is no such build, or if the config's keep_going() said no. */
struct inspection *inspection_open(const struct options *options, const struct exec_config *main,
                                   struct clock *clock);
void inspection_close(struct inspection *inspection); /* Accepts NULL. */

/* Whether it has had less than its share of the time. Accepts NULL. */
bool inspection_has_time(const struct inspection *inspection);

/* If a build crashes on the input of this run, makes the run such a crash. */
void inspection_check(struct inspection *inspection, struct exec_result *run);

/* If `run` is the crash that the last check made: what that build's process had run before it, as
 * exec_history() gives it. Otherwise NULL. Accepts NULL. */
const struct bytes *inspection_history(const struct inspection *inspection,
                                       const struct exec_result *run, size_t *count);

uint64_t inspection_runs(const struct inspection *inspection); /* Accepts NULL. */

#endif
