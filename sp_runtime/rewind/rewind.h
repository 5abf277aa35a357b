/* rewind.h: one process runs input after input of a program that knows nothing of it. It takes a
 * snapshot at the first use of the input; when the program exits, it puts all back and goes on from
 * there. docs/targets.md is its manual.
 *
 * A run that does what cannot be undone just goes on as an ordinary process, to its real end. */
#ifndef SP_RUNTIME_REWIND_REWIND_H
#define SP_RUNTIME_REWIND_REWIND_H

#include "sp_abi/input_file.h"
#include "sp_runtime/runtime.h"

/* Call in the fork server, before forking a process that is to rewind. */
void sp_rewind_prepare(void);

/* Call in that child, with a run begun and the input in `file`; for a server, which has none, see
 * sessions.h. Between runs it stops itself for a
 * command that lacks SP_RUN_REWIND, and the server continues it for the next that has it. */
void sp_rewind_begin(const struct sp_input_file *file);

/* Makes this an ordinary process, if it is not. */
void sp_rewind_end(void);

#endif
