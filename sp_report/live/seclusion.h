/* seclusion.h: keeps a real server from the machine's network and files, as far as the machine
 * allows, and says where it does not. */
#ifndef SP_REPORT_LIVE_SECLUSION_H
#define SP_REPORT_LIVE_SECLUSION_H

#include "sp_engine/exec/exec.h"

/* `is_alone` tells whether the network is a private one. */
typedef bool secluded_job(void *context, bool is_alone);

/* Runs the job in a child process that is shut away as `target` asks, and returns its result. If
 * the job dies, so do we. Also dies if the endpoint is in use where the target would meet it. */
bool seclusion_run(const struct exec_config *target, secluded_job *job, void *context);

#endif
