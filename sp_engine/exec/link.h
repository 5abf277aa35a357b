/* link.h: the line to a target built by afl-sp-cc: starts it, gives it one command
 * at a time, and has runs killed that take too long. */
#ifndef SP_ENGINE_EXEC_LINK_H
#define SP_ENGINE_EXEC_LINK_H

#include "sp_engine/exec/launch.h"
#include "sp_engine/exec/region.h"

/* All three are borrowed. */
struct link {
    const struct exec_config *config;
    struct launch *launch;
    struct region *region;
};

/* After any but the first, the target has been stopped. */
enum link_outcome {
    LINK_ANSWERED,
    LINK_ABANDONED, /* keep_going() said no. */
    LINK_LOST,      /* The fork server died; see launch_status(). */
    LINK_STALLED,   /* It neither went on nor killed its child when told to. */
};

/* Executes the target and waits until it is ready for input. One that stalls is
 * left running, for launch_fail_start(). */
enum link_outcome link_start(const struct link *link);

/* `command.serial` is ignored. A new process gets `set_up_ms` beyond the timeout
 * to reach its persistent loop or its snapshot. */
enum link_outcome link_command(const struct link *link, struct sp_command command,
                               uint32_t set_up_ms);

#endif
