/* signals.h: the target's handlers and mask, while its process rewinds.
 *
 * It may set them as it likes, and reads back what it set. But SIGSYS and SIGCONT are borrowed, and
 * a handler of ours stands before each of its own, since what the kernel does on entering one
 * cannot be undone. */
#ifndef SP_RUNTIME_REWIND_SIGNALS_H
#define SP_RUNTIME_REWIND_SIGNALS_H

#include "sp_runtime/rewind/call.h"

/* `give_up` is called before a handler of the target's runs, and must call sp_signals_close(). */
void sp_signals_open(void (*give_up)(void));

/* Hands all back to the target. */
void sp_signals_close(void);

/* For rt_sigaction() and rt_sigprocmask(); and, before the snapshot only, sigaltstack(). */
enum sp_verdict sp_signals_serve(struct sp_call *call);

void sp_signals_mark(void);
bool sp_signals_have_changed(void);
void sp_signals_undo(void);

#endif
