/* cycle.h: the life of a process that rewinds: its snapshots, and the step from one run to the
 * next. All are called inside the gate. Those that begin a run overwrite the process's private
 * memory, and the frame, if there is one, with a snapshot's. */
#ifndef SP_RUNTIME_REWIND_CYCLE_H
#define SP_RUNTIME_REWIND_CYCLE_H

#include "sp_abi/input_file.h"
#include "sp_runtime/gate/gate.h"
#include "sp_runtime/rewind/call.h"

/* In the fork server, and then in its child, before the gate is open. `on_signal` is called before
 * a handler of the target's runs. Returns false if the process cannot rewind. */
void sp_cycle_prepare(void);
bool sp_cycle_open(const struct sp_input_file *file, void (*on_signal)(void));

bool sp_cycle_is_on(void);
bool sp_cycle_has_snapshot(void);

/* The run goes on as in an ordinary process. The second is for a child, which shares the store and
 * must leave it alone. */
void sp_cycle_give_up(void);
void sp_cycle_leave(void);

enum sp_verdict sp_cycle_serve(struct sp_call *call, uintptr_t stack);

/* Takes the snapshot and begins the run again from it. Returns false at an obstacle. */
bool sp_cycle_take_first(struct sp_frame *frame);

/* At a stop. Sets the next one, whether or not a snapshot is taken. A caller with no frame must
 * itself bring back the open files and the umask of a run that goes on from there. */
void sp_cycle_take_middle(struct sp_frame *frame, bool is_allowed);

/* Ends the run, waits for an input and begins its run. The second begins the same one again, from
 * its very start. */
void sp_cycle_next(struct sp_frame *frame, int exit_code);
void sp_cycle_retry(struct sp_frame *frame);

#endif
