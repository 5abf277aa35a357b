/* cuts.h: finds out whether the program can tell that a read was cut short.
 *
 * A stream fills its buffer long before the program needs the bytes. So its read is *cut* short at
 * the place where a snapshot is wanted, which is taken when it asks for more. A stream hides that
 * from the program, but read() does not. So at first each cut run is *on trial*: the input is run
 * again whole, and cuts are used only if the counts of all edges were the same. An edge whose count
 * varies among whole runs, as in a loop that waits for the clock, is no evidence. */
#ifndef SP_RUNTIME_REWIND_CUTS_H
#define SP_RUNTIME_REWIND_CUTS_H

#include "sp_runtime/rewind/call.h"

void sp_cuts_open(void);

/* Whether the next run is a trial's whole one. */
bool sp_cuts_want_whole(void);

/* Whether the run that begins may be cut. One that `suits_trial` is likely to read past a cut. */
bool sp_cuts_allow(bool suits_trial);

/* Whether the run under way has been cut though that is not known to be safe. */
bool sp_cuts_are_on_trial(void);

/* Call before a run does what cannot be taken back, its exit included. Returns false if it was on
 * trial, and the input must run again instead. */
bool sp_cuts_may_commit(const struct sp_call *call);

#endif
