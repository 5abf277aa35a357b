/* kernel.h: the way by which calls on files and memory go on to the kernel, so that what a session
 * does can be taken back. */
#ifndef SP_RUNTIME_NET_KERNEL_H
#define SP_RUNTIME_NET_KERNEL_H

#include "sp_runtime/net/serve.h"

void sp_kernel_open(void);

/* A server closes its stderr, or sends it to a log, but a crash's report must reach triage. So all
 * that is written there is copied to the first one, and this puts that back for a last word. */
void sp_kernel_restore_stderr(void);

/* Returns the result. */
long sp_kernel_call(struct sp_call *call);

/* As in SP_KERNEL(close, fd). */
#define SP_KERNEL(name, ...) SP_KERNEL_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0)
#define SP_KERNEL_PADDED(call, a, b, c, ...)                                                       \
    sp_kernel_call(&(struct sp_call){.number = call, .arg = {(long)(a), (long)(b), (long)(c)}})

/* An ioctl() on a socket about the machine's interfaces. Those that would change one are refused.
 */
long sp_kernel_ask_of_interface(struct sp_call *call);

/* Call as start-up ends; then before and after each run. */
void sp_kernel_end_start_up(void);
void sp_kernel_begin_run(void);
void sp_kernel_end_run(void);

bool sp_kernel_in_session(void);

/* Whether a later run could go on from here. It cannot once a file has been changed. */
bool sp_kernel_can_resume(void);

/* Takes any call that is left. */
long sp_kernel_serve(struct sp_call *call);

#endif
