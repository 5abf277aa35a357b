/* machine.h: makes the best of the machine. Nothing here stops a start: what
 * could be better gets a note. */
#ifndef SP_ENGINE_HOST_MACHINE_H
#define SP_ENGINE_HOST_MACHINE_H

#include "sp_engine/options/options.h"

#include <sched.h>

/* Notes on the CPU governor and on core dumps. /proc and /sys are looked for
 * under `root`, which is "" for the real ones. */
void machine_inspect(const char *root, const struct options *options);

/* Binds this process, and so its target, to the CPU of -b or to a free one. The
 * two wake each other all the time, which is fastest on one CPU. */
void machine_bind_cpu(const struct options *options);

/* The CPUs that some other program, such as AFL, has bound itself to. */
cpu_set_t machine_taken_cpus(const char *root);

#endif
