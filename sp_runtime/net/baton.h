/* baton.h: lets a server's real processes take turns. What they have in common, the *world*, is in
 * private memory, so that forks and snapshots need do nothing about it. It travels with the baton.
 *
 * The *root* is the process that the fuzzer watches, and the real parent of all the others. If the
 * one with the baton dies, the root dies in the same way. */
#ifndef SP_RUNTIME_NET_BATON_H
#define SP_RUNTIME_NET_BATON_H

#include "sp_runtime/net/serve.h"

/* Makes this process a root with no children. */
void sp_baton_open(void);
bool sp_baton_is_root(void);

/* Blank private memory. Call during sp_net_start(). */
void *sp_net_memory(size_t size);

/* Adds memory to the world. If `extent` is not NULL, it tells how much is in use. */
void sp_baton_carry(void *start, size_t size, size_t (*extent)(void));

/* Returns the child's real id, or a negated errno. Once it is given the baton, the child calls
 * `begin` and enters the gate with SP_NO_CALL. */
long sp_baton_fork(void (*begin)(void));

/* 0 stands for the root. Returns when the baton comes back. With `for_good`, a process that is not
 * the root ends. */
void sp_baton_pass(long real_id, bool for_good);

/* In the root: ends all the others. Returns whether there were any. */
bool sp_baton_end_others(void);
bool sp_baton_has_others(void);

/* The gate's stack in a process that does not rewind. */
void *sp_baton_stack(void);

#endif
