/* serial.h: the backend for targets that take one input at a time. It does here
 * what a native target does for itself: judging each run against what is known. */
#ifndef SP_ENGINE_EXEC_SERIAL_H
#define SP_ENGINE_EXEC_SERIAL_H

#include "sp_engine/exec/job.h"
#include "sp_engine/exec/launch.h"

struct serial;

/* Starts the target. All is borrowed. Returns NULL only if keep_going() said no. */
struct serial *serial_open(const struct exec_config *config, struct launch *launch,
                           struct exec_info *info);
void serial_close(struct serial *serial); /* Accepts NULL. */

void serial_restart(struct serial *serial);
void serial_run(struct serial *serial, struct job *job);
struct bytes serial_offered_tokens(const struct serial *serial);

#endif
