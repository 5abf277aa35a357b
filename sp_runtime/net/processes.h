/* processes.h: the server's processes, as it sees them. Their ids are the same in every start.
 *
 * After a fork the child runs first, and its parent is *parked*. A parent that has only accepted a
 * connection for its child stays so until there is another. Mostly there is none, so a process that
 * rewinds does not really fork, but goes on as the child. If the parent is wanted after all, the
 * run is made again with real forks. */
#ifndef SP_RUNTIME_NET_PROCESSES_H
#define SP_RUNTIME_NET_PROCESSES_H

#include "sp_runtime/net/threads.h"

/* A set of processes has a bit for each. */
#define SP_PROCESS_LIMIT 64
#define SP_ALL_PROCESSES UINT64_MAX

void sp_processes_open(void);

uint32_t sp_process_number(void);
int sp_process_id(void);
int sp_process_new_id(void); /* For a thread. */

static inline uint64_t sp_process_bit(void) {
    return UINT64_C(1) << sp_process_number();
}

/* Those that live and are not frozen; and of those, all but parents that have handed over. */
uint64_t sp_processes_alive(void);
uint64_t sp_processes_serving(void);

/* The set that kill() means by this id. */
uint64_t sp_processes_named(int id);

/* Something has changed that these may be waiting for. */
void sp_processes_stir(uint64_t set);

/* Whether this process's threads may run. When none can, call the second. It lets a process that
 * was stirred have the baton, and returns false if there was none. */
bool sp_process_may_run(void);
bool sp_process_rest(struct sp_deadlines deadlines);
struct sp_deadlines sp_processes_deadlines(void);

/* Returns true if this is one of the set. Otherwise one of those has had the baton. The empty set
 * stands for the root. */
bool sp_process_is_among(uint64_t set);

/* This process is the first to use a client's connection, so any parked parent has handed over. */
void sp_process_takes_over(void);

enum sp_unparking { SP_NONE_PARKED, SP_UNPARKED, SP_NEVER_FORKED };

/* Lets the parked parents go on: all, or only those that have not handed over. */
enum sp_unparking sp_processes_unpark(bool all);

/* Start-up is over. The other processes never run again, and this one is the root. */
void sp_processes_freeze_others(void);

/* For the run that has just begun. */
void sp_processes_fork_really(void);

/* Ends this process with a wait status. Returns SP_THREAD_GONE. */
long sp_process_exit(int status);

/* Of the process that ended last. */
int sp_processes_exit_code(void);

long sp_processes_serve(struct sp_call *call);

#endif
