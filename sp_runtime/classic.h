/* classic.h: serving the tools of AFL and AFL++, which know one map of counters
 * and send one input at a time. Probes stay dormant. */
#ifndef SP_RUNTIME_CLASSIC_H
#define SP_RUNTIME_CLASSIC_H

#include "sp_runtime/runtime.h"

/* False if no such tool runs us. */
bool sp_classic_attach(void);

/* Answers AFL_DUMP_MAP_SIZE, if it was asked, and exits. */
void sp_classic_dump_size(void);

/* Returns in each child; or at once, if the tool wants a single run. */
void sp_classic_serve(void);

/* Whether the tool expects more than one run of a process. */
bool sp_classic_is_persistent(void);

void sp_classic_enter_loop(void);

/* Finishes the run and, if `more`, waits for the next. */
void sp_classic_next(bool more);

#endif
