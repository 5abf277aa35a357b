#include "sp_runtime/net/processes.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/signals.h"
#include "sp_runtime/rewind/sessions.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define FIRST_ID 30000
#define NO_PARENT SP_PROCESS_LIMIT
#define SIGNALLED_CODE 128

static struct {
    uint64_t used, alive, frozen, stirred;
    uint64_t parked, handed_over, never_forked;
    int last_id, exit_code;
    uint32_t count;
    struct process {
        int id, real_id; /* The latter is 0 for the root. */
        int status;
        uint32_t parent;
        struct sp_deadlines deadlines;
    } all[SP_PROCESS_LIMIT];
} world;

static struct {
    uint32_t number;
    bool forks_lazily;
    uint32_t child; /* Of the fork under way. */
    struct sp_clone clone;
} self;

static uint64_t bit_of(uint32_t number) {
    return UINT64_C(1) << number;
}

void sp_processes_open(void) {
    sp_baton_carry(&world, sizeof world, NULL);
    world.used = world.alive = world.count = 1;
    world.all[0] = (struct process){.id = world.last_id = FIRST_ID, .parent = NO_PARENT};
}

uint32_t sp_process_number(void) {
    return self.number;
}

int sp_process_id(void) {
    return world.all[self.number].id;
}

int sp_process_new_id(void) {
    return ++world.last_id;
}

uint64_t sp_processes_alive(void) {
    return world.alive & ~world.frozen;
}

uint64_t sp_processes_serving(void) {
    return sp_processes_alive() & ~world.handed_over;
}

/* There are no groups to speak of: the server has the machine to itself. */
uint64_t sp_processes_named(int id) {
    uint64_t set = 0;
    for (uint32_t i = 0; i < world.count; i++)
        if (world.all[i].id == id || world.all[i].id == -id || id == 0 ||
            (id == -1 && i != self.number))
            set |= bit_of(i);
    return set & world.used;
}

void sp_processes_stir(uint64_t set) {
    world.stirred |= set;
}

static uint64_t runnable(void) {
    return sp_processes_alive() & ~world.parked;
}

bool sp_process_may_run(void) {
    return runnable() & sp_process_bit();
}

static void hand_to(long real_id) {
    sp_baton_pass(real_id, !(world.alive & sp_process_bit()));
}

bool sp_process_rest(struct sp_deadlines deadlines) {
    world.all[self.number].deadlines = deadlines;
    world.stirred &= ~sp_process_bit();
    uint64_t others = world.stirred & runnable();
    if (others)
        hand_to(world.all[__builtin_ctzll(others)].real_id);
    return others;
}

struct sp_deadlines sp_processes_deadlines(void) {
    struct sp_deadlines first = {SP_FOREVER, SP_FOREVER};
    for (uint64_t set = runnable(); set; set &= set - 1) {
        struct sp_deadlines own = world.all[__builtin_ctzll(set)].deadlines;
        first =
            (struct sp_deadlines){sp_least(first.any, own.any), sp_least(first.brief, own.brief)};
    }
    return first;
}

bool sp_process_is_among(uint64_t set) {
    bool is_among = set ? set & sp_process_bit() : sp_baton_is_root();
    if (!is_among)
        hand_to(set ? world.all[__builtin_ctzll(set)].real_id : 0);
    return is_among;
}

void sp_process_takes_over(void) {
    world.handed_over = world.parked;
}

enum sp_unparking sp_processes_unpark(bool all) {
    uint64_t set = world.parked & (all ? SP_ALL_PROCESSES : ~world.handed_over);
    if (set & world.never_forked)
        return SP_NEVER_FORKED;
    world.parked &= ~set;
    world.handed_over &= ~set;
    world.stirred |= set;
    return set ? SP_UNPARKED : SP_NONE_PARKED;
}

void sp_processes_freeze_others(void) {
    world.frozen = world.alive & ~sp_process_bit();
    world.all[self.number].real_id = 0;
    sp_rt.shared->work.net.frozen_helpers = (uint8_t)__builtin_popcountll(world.frozen);
    self.forks_lazily = true;
    sp_baton_open();
}

void sp_processes_fork_really(void) {
    self.forks_lazily = false;
}

static void become_child(void) {
    self.number = self.child;
    sp_threads_become_child(&self.clone, sp_process_id());
    sp_signals_become_child();
}

/* The thread is put aside first, since the child takes it up from there. */
static long fork_process(struct sp_call *call) {
    if (world.used == SP_ALL_PROCESSES)
        return -EAGAIN;
    bool is_for_client = sp_kernel_in_session() && sp_peers_have_unused();
    bool is_lazy = is_for_client && self.forks_lazily && sp_sessions_rewind();
    sp_rt.shared->work.net.forks_for_clients |= is_for_client;
    uint32_t child = self.child = __builtin_ctzll(~world.used);
    sp_thread_suspend(sp_frame_of(call), false);
    long real_id = is_lazy ? 0 : sp_baton_fork(become_child);
    if (real_id < 0)
        return sp_thread_answer(real_id);
    int id = sp_process_new_id();
    world.all[child] = (struct process){id, (int)real_id, .parent = self.number};
    world.count += child == world.count;
    world.used |= bit_of(child);
    world.alive |= bit_of(child);
    world.stirred |= bit_of(child);
    world.parked |= sp_process_bit();
    sp_descriptors_share(bit_of(child));
    sp_signals_share(child);
    if (!is_lazy) {
        if (self.clone.flags & CLONE_PARENT_SETTID)
            *self.clone.parent_id = id;
        return sp_thread_answer(id);
    }
    world.never_forked |= sp_process_bit();
    become_child();
    return SP_THREAD_GONE;
}

/* A child that is to share its parent's memory until it executes a program gets a copy. */
static long serve_clone(struct sp_call *call, struct sp_clone clone) {
    if (!(clone.flags & CLONE_THREAD)) {
        self.clone = clone;
        return fork_process(call);
    }
    long id = sp_thread_clone(call, &clone);
    if (id > 0)
        sp_signals_begin_thread(sp_thread_find((int)id));
    return id;
}

static long serve_clone3(struct sp_call *call) {
    const struct {
        uint64_t flags, descriptor;
        int *child_id, *parent_id;
        uint64_t signal, stack, stack_size, tls;
    } *wish = SP_ARG(0);
    return serve_clone(call, (struct sp_clone){wish->flags, wish->stack + wish->stack_size,
                                               wish->tls, wish->parent_id, wish->child_id});
}

long sp_process_exit(int status) {
    struct process *process = &world.all[self.number];
    world.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_CODE + WTERMSIG(status);
    if (WIFEXITED(status) && sp_rt.shared->control.is_crash_code[world.exit_code])
        sp_raw_exit(world.exit_code);
    process->status = status;
    world.alive &= ~sp_process_bit();
    sp_descriptors_drop_all();
    for (uint32_t i = 0; i < world.count; i++)
        if (world.all[i].parent == self.number)
            world.all[i].parent = NO_PARENT;
    if (process->parent != NO_PARENT &&
        !sp_signals_tell_parent(process->parent, process->id, status))
        process->parent = NO_PARENT;
    /* The root keeps its number, lest a new process be taken for it. */
    if (process->parent == NO_PARENT && process->real_id)
        world.used &= ~sp_process_bit();
    return sp_threads_end();
}

int sp_processes_exit_code(void) {
    return sp_processes_alive() ? 0 : world.exit_code;
}

/* Returns the id of a child that has ended, or 0 if all live. */
static long find_child(int id, int options, int *status) {
    long found = -ECHILD;
    for (uint64_t set = sp_processes_named(id > 0 ? id : 0); set; set &= set - 1) {
        struct process *child = &world.all[__builtin_ctzll(set)];
        if (child->parent != self.number)
            continue;
        found = options & WNOHANG ? 0 : SP_BLOCKED;
        if (world.alive & set & -set)
            continue;
        *status = child->status;
        if (!(options & WNOWAIT)) {
            child->parent = NO_PARENT;
            world.used &= ~(set & -set);
        }
        return child->id;
    }
    return found;
}

static long serve_wait4(struct sp_call *call) {
    int status = 0;
    long id = find_child((int)call->arg[0], (int)call->arg[2], &status);
    if (id > 0 && call->arg[1])
        *(int *)SP_ARG(1) = status;
    if (id > 0 && call->arg[3])
        sp_zero(SP_ARG(3), sizeof(struct rusage));
    return id ? id : sp_thread_poll(call, 0);
}

static long serve_waitid(struct sp_call *call) {
    int status = 0;
    long id = find_child(call->arg[0] == P_PID ? (int)call->arg[1] : 0, (int)call->arg[3], &status);
    if (id >= 0 && call->arg[2])
        sp_signals_describe(SP_ARG(2), id ? SIGCHLD : 0, (int)id, status);
    return id > 0 ? 0 : id ? id : sp_thread_poll(call, 0);
}

long sp_processes_serve(struct sp_call *call) {
    uint32_t parent = world.all[self.number].parent;
    switch (call->number) {
    case SYS_getpid:
    case SYS_getpgrp:
    case SYS_getpgid:
    case SYS_getsid:
        return sp_process_id();
    case SYS_setsid:
        sp_rt.shared->work.net.daemonised |= self.number && !sp_kernel_in_session();
        return sp_process_id();
    case SYS_setpgid:
        return 0;
    case SYS_getppid:
        return parent == NO_PARENT ? (self.number ? 1 : FIRST_ID - 1) : world.all[parent].id;
    case SYS_fork:
    case SYS_vfork:
        return serve_clone(call, (struct sp_clone){0});
    case SYS_clone:
        return serve_clone(call, (struct sp_clone){call->arg[0], call->arg[1], call->arg[4],
                                                   SP_ARG(2), SP_ARG(3)});
    case SP_CALL_CLONE3:
        return serve_clone3(call);
    case SYS_exit:
        if (sp_threads_alive() > 1)
            return sp_thread_exit();
        __attribute__((fallthrough));
    case SYS_exit_group:
        return sp_process_exit(W_EXITCODE((int)call->arg[0] & 0xff, 0));
    case SYS_wait4:
        return serve_wait4(call);
    case SYS_waitid:
        return serve_waitid(call);
    case SP_CALL_PIDFD_OPEN:
        return -ENOSYS;
    default:
        return SP_NOT_MINE;
    }
}
