/* offspring.h: finding and killing the calling process's children. */
#ifndef SP_ENGINE_EXEC_OFFSPRING_H
#define SP_ENGINE_EXEC_OFFSPRING_H

#include <stddef.h>

/* Sends SIGKILL to all but the first `spared` children, oldest first, and returns
 * how many it reached. Their ids are safe to use because only we can reap them. */
size_t offspring_kill(size_t spared);

#endif
