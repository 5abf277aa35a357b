/* spawn.h: forking the process that runs inputs, for either fork server. */
#ifndef SP_RUNTIME_SPAWN_H
#define SP_RUNTIME_SPAWN_H

#include "sp_runtime/runtime.h"

#include <sys/resource.h>
#include <sys/types.h>

/* Call once, before the first fork. It may call the target's own malloc(). */
void sp_spawn_prepare(void);

/* Like fork(). The child dies with the server. */
pid_t sp_spawn(void);

/* Returns the wait status. `options` and `usage` are those of wait4(). */
int sp_spawn_wait(pid_t child, int options, struct rusage *usage);

#endif
