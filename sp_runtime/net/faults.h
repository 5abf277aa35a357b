/* faults.h: the real signals: the gate's, and those of a crash. */
#ifndef SP_RUNTIME_NET_FAULTS_H
#define SP_RUNTIME_NET_FAULTS_H

#include "sp_runtime/gate/actions.h"
#include "sp_runtime/net/serve.h"

void sp_faults_open(void);

/* Whether a signal is a crash's, or the one with which the fuzzer ends a run. */
bool sp_is_fatal(int signal);

/* Has the thread send itself the signal, with the gate closed, so that its stack is its own.
 * Returns SP_LET_GO. */
long sp_die_of(struct sp_call *call, int signal);

/* Has the thread wait where it is for good, until the fuzzer takes the run for a hang. */
void sp_hang(struct sp_frame *frame);

/* Returns what `serve` does, or -EFAULT if that met a bad address, as the kernel would. */
long sp_faults_guard(long (*serve)(struct sp_call *call), struct sp_call *call);

#endif
