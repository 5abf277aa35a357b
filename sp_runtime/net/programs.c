#include "sp_runtime/net/programs.h"

#include "sp_runtime/gate/actions.h"
#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/identity.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/queues.h"

#define NOT_EXECUTED 127

static void execute(struct sp_call *call) {
    sp_identity_make_real();
    sp_mask_set(0);
    sp_call_make(call);
}

static void pass_on(long file, struct sp_object *pipe) {
    size_t room = 0;
    struct sp_object *reader = sp_object_at(pipe->peer);
    struct sp_chunk *chunk = reader ? sp_queue_prepare(&room) : NULL;
    long size = chunk ? SP_RAW(pread64, file, chunk->data, room, 0) : 0;
    if (size > 0) {
        chunk->size = (uint32_t)size;
        sp_queue_add(reader, chunk);
    }
}

/* What it writes to a simulated pipe is gathered in a file. What it reads from one is empty. */
static long run_to_its_end(struct sp_call *call) {
    struct sp_object *output = sp_object_of(STDOUT_FILENO);
    long file = SP_RAW(memfd_create, "output", MFD_CLOEXEC), child = SP_RAW(clone, SIGCHLD);
    if (!child) {
        for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
            if (output && sp_object_of(fd) == output)
                SP_RAW(dup2, file, fd);
        execute(call);
        sp_raw_exit(NOT_EXECUTED);
    }
    int status = 0;
    if (child > 0 && SP_RAW(wait4, child, &status, 0) == child && output)
        pass_on(file, output);
    SP_RAW(close, file);
    return child < 0 ? child : sp_process_exit(status);
}

long sp_programs_serve(struct sp_call *call) {
    if (call->number != SYS_execve && call->number != SYS_execveat)
        return SP_NOT_MINE;
    if (sp_kernel_in_session()) {
        sp_rt.shared->work.net.runs_programs = true;
        return -EACCES;
    }
    long error = call->number == SYS_execve ? SP_KERNEL(access, call->arg[0], X_OK) : 0;
    if (error)
        return error;
    if (!sp_baton_is_root())
        return run_to_its_end(call);
    execute(call); /* If this is the server, built by us too, it begins all this anew. */
    sp_raw_exit(NOT_EXECUTED);
}
