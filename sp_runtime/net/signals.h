/* signals.h: signals and alarms, which never reach the kernel. A handler runs as a system call
 * returns, or in place of a wait.
 *
 * Only the signals of a crash are real. The server's own handlers for those are not run, since they
 * would hide the crash or its stack. */
#ifndef SP_RUNTIME_NET_SIGNALS_H
#define SP_RUNTIME_NET_SIGNALS_H

#include "sp_runtime/net/serve.h"

/* Takes over the actions that the process has so far. */
void sp_signals_simulate(void);

/* For a new thread, in its maker; for a new process, in its parent and then in itself. */
void sp_signals_begin_thread(int number);
void sp_signals_share(uint32_t child);
void sp_signals_become_child(void);

/* Raises a signal in the thread whose call is being served. */
void sp_signals_raise(int signal);

/* Sends SIGCHLD. Returns false if the parent does not wait for its children. */
bool sp_signals_tell_parent(uint32_t parent, int child_id, int status);
void sp_signals_describe(siginfo_t *info, int signal, int id, int status);

/* Those of a set that are pending; and the first of them, which no longer is, or 0. */
uint64_t sp_signals_pending(uint64_t set);
int sp_signals_take(uint64_t set, siginfo_t *info);

/* For ppoll() and the like: the mask while the call waits. Accepts NULL. */
void sp_signals_wait_with(const uint64_t *mask);

/* Call when a call gave SP_BLOCKED. Returns that, or what a signal makes of the call. */
long sp_signals_interrupt(struct sp_call *call);

/* Call before a thread goes on. It may be led into a handler. Returns false if its process has
 * ended instead. */
bool sp_signals_deliver(struct sp_frame *frame);

long sp_signals_serve_call(struct sp_call *call);

#endif
