/* threads.h: the threads of this process. To the kernel there is only one: a thread is a frame of
 * the gate's that has been put aside. So they switch only at system calls, in the same way in every
 * run, and a fork or a snapshot has them all. */
#ifndef SP_RUNTIME_NET_THREADS_H
#define SP_RUNTIME_NET_THREADS_H

#include "sp_runtime/net/clock.h"

#define SP_THREAD_LIMIT 1024

void sp_threads_open(void);

/* The thread whose call is being served: a number below SP_THREAD_LIMIT. */
uint32_t sp_thread_number(void);
int sp_thread_id(void);

/* The number of the thread with this id, or -1. */
int sp_thread_find(int id);

/* Whether the thread with this id waits for a mutex, with no time limit. */
bool sp_thread_awaits_lock(int id);

/* For a call that cannot go on yet. Returns SP_BLOCKED, or `on_timeout` once the time has passed
 * since it was first made. The second tells what is left of that. */
long sp_thread_wait(uint64_t span_ns, long on_timeout);
uint64_t sp_thread_time_left(uint64_t span_ns);

/* Call once a call is answered. */
void sp_thread_end_wait(void);

/* Has the blocked calls offered again at this moment, as for a timer. */
void sp_thread_wake_at(uint64_t ns);

/* For the result of a call that only looked. A thread that does nothing else is soon taken to wait.
 * The second call tells that something was done. */
long sp_thread_poll(struct sp_call *call, long result);
void sp_threads_note_progress(void);

/* Puts the running thread aside, after its call gave SP_BLOCKED or SP_YIELDED. */
void sp_thread_suspend(const struct sp_frame *frame, bool is_blocked);

/* Gives the result of a call whose thread is put aside already. Returns SP_THREAD_GONE. */
long sp_thread_answer(long result);

/* The first deadlines of threads that wait. The second is of a sleep or a short timeout that began
 * after the last sp_threads_begin_step(), and so is likely a part of the work on the last event. */
struct sp_deadlines {
    uint64_t any, brief;
};

/* Offers the blocked calls to `attempt` in turn, until a thread can go on. If one can, it is made
 * the running one and its frame is loaded. */
bool sp_threads_pick(struct sp_frame *frame, long (*attempt)(struct sp_call *call),
                     struct sp_deadlines *deadlines);
void sp_threads_begin_step(void);

/* Loads the frame of the thread with this number, or of any if there is none. */
void sp_threads_load(struct sp_frame *frame, uint32_t number);

/* The arguments of any call that makes a thread or a process. */
struct sp_clone {
    uint64_t flags;
    uintptr_t stack, tls;
    int *parent_id, *child_id;
};

long sp_thread_clone(struct sp_call *call, const struct sp_clone *clone);

/* In a new process, only the thread that forked lives on. It takes the id. */
void sp_threads_become_child(const struct sp_clone *clone, int id);

/* Returns SP_THREAD_GONE. The second is for the end of the process. */
long sp_thread_exit(void);
long sp_threads_end(void);
uint32_t sp_threads_alive(void);

long sp_threads_serve(struct sp_call *call);

#endif
