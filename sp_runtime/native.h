/* native.h: serving afl-sp's own tools, a batch at a time.
 *
 * The fork server begins a run, forks, and finishes the run when the child ends.
 * A child that reaches a persistent loop takes over: it finishes and begins runs,
 * and talks to the fuzzer, by itself. So does one that rewinds. */
#ifndef SP_RUNTIME_NATIVE_H
#define SP_RUNTIME_NATIVE_H

#include "sp_runtime/harness.h"
#include "sp_runtime/runtime.h"

/* Returns only in children, each with a run begun. In a program that was executed during a run
 * it returns at once, and what the program does counts for that run. */
void sp_native_serve(void);

/* Whether to run SP_WARM_UP_INPUT now. If that kills us, no input is blamed and
 * no later child is asked to. */
bool sp_native_warm_up(void);

/* Takes over, and begins the run again without the coverage so far. Commands to
 * mutate go to `mutate`, which may be NULL. */
void sp_native_enter_loop(sp_mutator *mutate);

/* Finishes the run and, if `more`, begins the next. Returns false if the loop is over, and may
 * end the process. */
bool sp_native_next(bool more);

#endif
