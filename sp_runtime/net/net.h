/* net.h: stands in for the network, and for all else that would make a server slow or unrepeatable:
 * its threads, processes, signals, clocks and random bytes. docs/targets.md is its manual.
 *
 * Every system call of the server's comes through the gate to the modules in this folder, and only
 * those on files and memory go on to the kernel. One thread runs at a time, until it waits. When
 * all wait, the director gives the session's next event. */
#ifndef SP_RUNTIME_NET_NET_H
#define SP_RUNTIME_NET_NET_H

#include "sp_runtime/runtime.h"

/* Call before the program's constructors. The fork server starts by itself, once the program waits
 * at the endpoint. */
void sp_net_start(void);

/* Ends start-up, with a reason for the fuzzer to tell. */
static inline _Noreturn void sp_net_fail(enum sp_net_trouble trouble) {
    sp_rt.shared->work.net.trouble = trouble;
    sp_raw_exit(1);
}

#endif
