/* dialling.h: stops a traced program just before each connect(), and tells where that is to go. So
 * somebody can be there in time, as the session always is on the simulated network. */
#ifndef SP_REPORT_LIVE_DIALLING_H
#define SP_REPORT_LIVE_DIALLING_H

#include "sp_report/live/listeners.h"

#include <sys/types.h>

/* Call in a process that is traced with PTRACE_O_TRACESECCOMP. It holds for all that this starts.
 * Where filters are forbidden, nothing stops. */
void dialling_watch(void);

/* For a thread that has stopped with PTRACE_EVENT_SECCOMP. False unless it calls an IP address. */
bool dialling_read(pid_t thread, struct address *address);

#endif
