/* programs.h: execve(). Another program would be outside the simulation, and one that a session
 * names could do anything. So only start-up may run one, as for a script that prints a part of the
 * configuration. It runs to its end at once. */
#ifndef SP_RUNTIME_NET_PROGRAMS_H
#define SP_RUNTIME_NET_PROGRAMS_H

#include "sp_runtime/net/serve.h"

long sp_programs_serve(struct sp_call *call);

#endif
