/* live.h: starts a program as it is, plays sessions to it over real sockets on loopback, and ends
 * all that it started. It gets a network and a view of the files of its own, where the machine
 * allows that. */
#ifndef SP_REPORT_LIVE_LIVE_H
#define SP_REPORT_LIVE_LIVE_H

#include "sp_engine/exec/exec.h"

/* Of `target`, which must have a keep_going(), the fields about fuzzing mean nothing. Prints the
 * conversation, what could not be played, and the stack of a crash or a hang, and returns
 * whether there was one. Dies if the program
 * cannot be talked to. */
bool live_play(const struct exec_config *target, bool is_client, const struct bytes *sessions,
               size_t count);

#endif
