/* call.h: what can come of serving a system call in a process that rewinds. */
#ifndef SP_RUNTIME_REWIND_CALL_H
#define SP_RUNTIME_REWIND_CALL_H

#include "sp_runtime/rewind/descriptors.h"

/* After any but the first, the call has had no effect and is still to be made. */
enum sp_verdict {
    SP_SERVED,
    SP_NEEDS_SNAPSHOT, /* Start-up ends here. */
    SP_NEEDS_FILE,     /* The input must be in its real file first. */
    SP_AT_STOP,        /* It would read past the place where a snapshot is wanted. */
    SP_EXITS,
    SP_OBSTRUCTED, /* It could not be undone. */
};

static inline enum sp_verdict sp_call_answer(struct sp_call *call, long result) {
    call->result = result;
    return SP_SERVED;
}

/* Lets the kernel make the call. */
static inline enum sp_verdict sp_call_pass(struct sp_call *call) {
    sp_descriptors_drop_leftover();
    sp_call_make(call);
    return SP_SERVED;
}

/* Leaves the reason for the fuzzer. */
static inline enum sp_verdict sp_obstructed(enum sp_obstacle obstacle) {
    sp_rt.shared->work.rewinding.obstacle = obstacle;
    return SP_OBSTRUCTED;
}

static inline enum sp_verdict sp_call_refuse(const struct sp_call *call) {
    sp_rt.shared->work.rewinding.call = call->number;
    return sp_obstructed(SP_OBSTACLE_CALL);
}

#endif
