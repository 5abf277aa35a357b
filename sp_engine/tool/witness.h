/* witness.h: runs a session to learn what was said in it, and makes it independent of the tokens
 * that the server happened to choose. */
#ifndef SP_ENGINE_TOOL_WITNESS_H
#define SP_ENGINE_TOOL_WITNESS_H

#include "sp_engine/exec/exec.h"
#include "sp_engine/reduce/shrink.h"

/* Of a run in a fresh process, borrowed as from exec_transcript(). NULL if that was abandoned. */
const struct sp_transcript *witness_run(struct executor *ex, struct bytes session);

/* Puts echoes in place of literal tokens, if `test` finds the result the same and it has at most
 * `max_size` bytes. `session` owns its data, which may be replaced. */
void witness_add_echoes(struct executor *ex, struct bytes *session, size_t max_size,
                        shrink_test *test, void *context);

#endif
