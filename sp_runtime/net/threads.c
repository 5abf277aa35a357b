#include "sp_runtime/net/threads.h"

#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/rewind/sessions.h"

#include <asm/prctl.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#define HAS_FSGSBASE 2

/* A thread dozes after so many polls with nothing done, until anything is or this has passed. */
#define POLLS_BEFORE_DOZING 16
#define DOZE_NS SP_MS

#define BRIEF_TIMEOUT_NS (20 * SP_MS)

enum state { GONE, READY, BLOCKED, DOZING };

/* A call that waits is a function's, so the upper halves of the vector registers are dead. */
struct thread {
    enum state state;
    int id, libc_id; /* libc learnt the first thread's before we began. */
    bool has_deadline, is_brief, is_woken;
    uint32_t step, polls, progress;
    uint64_t deadline;
    uintptr_t tls;
    int *id_to_clear;
    uint32_t *futex;
    uint32_t futex_bits;
    uint32_t vector_control;
    uint16_t float_control;
    struct sp_frame frame;
};

static struct {
    struct thread *all, *current;
    uint32_t count, alive;
    bool is_running;     /* The current thread's frame is in the gate. */
    uintptr_t first_tls; /* It outlives its thread, and so is safe to use while none runs. */
    bool sets_tls_itself;
    uint64_t wake_at;
} self;

static struct { uint32_t step, progress; } world;

void sp_threads_open(void) {
    sp_baton_carry(&world, sizeof world, NULL);
    self.all = self.current = sp_net_memory(SP_THREAD_LIMIT * sizeof *self.all);
    self.count = self.alive = self.is_running = 1;
    self.sets_tls_itself = getauxval(AT_HWCAP2) & HAS_FSGSBASE;
    SP_RAW(arch_prctl, ARCH_GET_FS, &self.first_tls);
    SP_RAW(prctl, PR_GET_TID_ADDRESS, &self.current->id_to_clear);
    self.current->state = READY;
    self.current->tls = self.first_tls;
    self.current->id = sp_process_id();
    self.current->libc_id = (int)SP_RAW(gettid, 0);
}

uint32_t sp_thread_number(void) {
    return (uint32_t)(self.current - self.all);
}

int sp_thread_id(void) {
    return self.current->id;
}

int sp_thread_find(int id) {
    for (uint32_t i = 0; i < self.count; i++)
        if (self.all[i].state && (self.all[i].id == id || self.all[i].libc_id == id))
            return (int)i;
    return -1;
}

/* libc waits for conditions, semaphores and joins by another operation, and those may be idle. */
bool sp_thread_awaits_lock(int id) {
    int number = sp_thread_find(id);
    const struct thread *thread = &self.all[number < 0 ? 0 : number];
    const struct sp_call *call = &thread->frame.call;
    return number >= 0 && thread->state == BLOCKED && thread->deadline == SP_FOREVER &&
           call->number == SYS_futex && (call->arg[1] & FUTEX_CMD_MASK) == FUTEX_WAIT;
}

uint32_t sp_threads_alive(void) {
    return self.alive;
}

static void set_deadline(uint64_t span_ns, bool is_sleep) {
    struct thread *thread = self.current;
    if (thread->has_deadline)
        return;
    thread->has_deadline = true;
    thread->deadline = span_ns == SP_FOREVER ? span_ns : sp_clock_now() + span_ns;
    thread->is_brief = is_sleep || span_ns <= BRIEF_TIMEOUT_NS;
    thread->step = world.step;
}

long sp_thread_wait(uint64_t span_ns, long on_timeout) {
    set_deadline(span_ns, false);
    return sp_thread_time_left(span_ns) ? SP_BLOCKED : on_timeout;
}

uint64_t sp_thread_time_left(uint64_t span_ns) {
    uint64_t deadline = self.current->deadline;
    if (!self.current->has_deadline || deadline == SP_FOREVER)
        return span_ns;
    uint64_t now = sp_clock_now();
    return deadline > now ? deadline - now : 0;
}

void sp_thread_wake_at(uint64_t ns) {
    self.wake_at = sp_least(self.wake_at, ns);
}

void sp_threads_note_progress(void) {
    world.progress++;
}

void sp_threads_begin_step(void) {
    world.step++;
    world.progress++;
}

long sp_thread_poll(struct sp_call *call, long result) {
    struct thread *thread = self.current;
    thread->polls = thread->progress == world.progress ? thread->polls + 1 : 0;
    thread->progress = world.progress;
    if (thread->polls < POLLS_BEFORE_DOZING || !self.is_running)
        return result;
    thread->polls = 0;
    thread->state = DOZING;
    set_deadline(DOZE_NS, true);
    call->result = result;
    return SP_YIELDED;
}

static void set_tls(uintptr_t tls) {
    if (self.sets_tls_itself)
        __asm__ volatile("wrfsbase %0" : : "r"(tls) : "memory");
    else
        SP_RAW(arch_prctl, ARCH_SET_FS, tls);
}

static void stop_running(void) {
    self.is_running = false;
    if (self.current->tls != self.first_tls)
        set_tls(self.first_tls);
}

static void save(struct thread *thread, const struct sp_frame *frame) {
    sp_copy(&thread->frame, frame, sizeof *frame);
    __asm__ volatile("stmxcsr %0; fnstcw %1"
                     : "=m"(thread->vector_control), "=m"(thread->float_control));
}

void sp_thread_suspend(const struct sp_frame *frame, bool is_blocked) {
    save(self.current, frame);
    if (is_blocked)
        self.current->state = BLOCKED;
    stop_running();
}

long sp_thread_answer(long result) {
    self.current->frame.call.result = result;
    return SP_THREAD_GONE;
}

void sp_threads_load(struct sp_frame *frame, uint32_t number) {
    if (number >= self.count || !self.all[number].state)
        for (number = 0; !self.all[number].state;)
            number++;
    struct thread *thread = self.current = &self.all[number];
    thread->state = READY;
    self.is_running = true;
    sp_copy(frame, &thread->frame, sizeof *frame);
    sp_sessions_mend_frame(frame);
    __asm__ volatile("ldmxcsr %0; fldcw %1"
                     :
                     : "m"(thread->vector_control), "m"(thread->float_control));
    if (thread->tls != self.first_tls)
        set_tls(thread->tls);
}

void sp_thread_end_wait(void) {
    self.current->has_deadline = self.current->is_woken = false;
    self.current->futex = NULL;
}

static bool can_go_on(struct thread *thread, long (*attempt)(struct sp_call *call)) {
    if (thread->state == DOZING)
        return thread->progress != world.progress || !sp_thread_time_left(DOZE_NS);
    if (thread->state != BLOCKED)
        return thread->state == READY;
    long result = attempt(&thread->frame.call);
    if (result != SP_BLOCKED && result != SP_YIELDED)
        thread->frame.call.result = result;
    return result != SP_BLOCKED && thread->state;
}

bool sp_threads_pick(struct sp_frame *frame, long (*attempt)(struct sp_call *call),
                     struct sp_deadlines *deadlines) {
    uint32_t last = sp_thread_number();
    self.wake_at = deadlines->brief = SP_FOREVER;
    for (uint32_t i = 1; i <= self.count; i++) {
        uint32_t number = last + i < self.count ? last + i : last + i - self.count;
        struct thread *thread = self.current = &self.all[number];
        if (can_go_on(thread, attempt)) {
            sp_threads_load(frame, number);
            return true;
        }
        if (!thread->state || !thread->has_deadline)
            continue;
        sp_thread_wake_at(thread->deadline);
        if (thread->is_brief && thread->step == world.step)
            deadlines->brief = sp_least(deadlines->brief, thread->deadline);
    }
    deadlines->any = self.wake_at;
    return false;
}

static void begin(struct thread *thread, const struct sp_clone *clone, int id) {
    thread->state = READY;
    thread->id = id;
    thread->frame.call.result = 0;
    thread->id_to_clear = clone->flags & CLONE_CHILD_CLEARTID ? clone->child_id : NULL;
    if (clone->stack)
        thread->frame.stack = clone->stack;
    if (clone->flags & CLONE_SETTLS)
        thread->tls = clone->tls;
    if (clone->flags & (CLONE_CHILD_SETTID | CLONE_THREAD))
        thread->libc_id = id;
    if (clone->flags & CLONE_CHILD_SETTID)
        *clone->child_id = id;
}

long sp_thread_clone(struct sp_call *call, const struct sp_clone *clone) {
    struct thread *thread = self.all;
    while (thread < self.all + self.count && thread->state)
        thread++;
    if (thread == self.all + SP_THREAD_LIMIT)
        return -EAGAIN;
    self.count += thread == self.all + self.count;
    self.alive++;
    sp_zero(thread, sizeof *thread);
    thread->tls = self.current->tls;
    save(thread, sp_frame_of(call));
    begin(thread, clone, sp_process_new_id());
    if (clone->flags & CLONE_PARENT_SETTID)
        *clone->parent_id = thread->id;
    return thread->id;
}

void sp_threads_become_child(const struct sp_clone *clone, int id) {
    for (struct thread *thread = self.all; thread < self.all + self.count; thread++)
        thread->state = GONE;
    self.alive = 1;
    begin(self.current, clone, id);
}

static long wake(const uint32_t *futex, uint32_t most, uint32_t bits) {
    uint32_t woken = 0;
    for (struct thread *thread = self.all; thread < self.all + self.count && woken < most; thread++)
        if (thread->state == BLOCKED && thread->futex == futex && thread->futex_bits & bits &&
            !thread->is_woken) {
            thread->is_woken = true;
            woken++;
        }
    world.progress += woken;
    return woken;
}

long sp_thread_exit(void) {
    struct thread *thread = self.current;
    if (thread->id_to_clear) {
        *thread->id_to_clear = 0;
        wake((uint32_t *)thread->id_to_clear, UINT32_MAX, FUTEX_BITSET_MATCH_ANY);
    }
    thread->state = GONE;
    self.alive--;
    stop_running();
    return SP_THREAD_GONE;
}

long sp_threads_end(void) {
    for (struct thread *thread = self.all; thread < self.all + self.count; thread++)
        thread->state = GONE;
    self.alive = 0;
    stop_running();
    return SP_THREAD_GONE;
}

/* Another process cannot wake us, but it will have changed the word. */
static long wait_on_futex(struct sp_call *call, uint64_t span_ns, uint32_t bits) {
    struct thread *thread = self.current;
    uint32_t *futex = SP_ARG(0);
    bool has_changed = *futex != (uint32_t)call->arg[2];
    if (!thread->futex && has_changed)
        return -EAGAIN;
    if (thread->is_woken || (has_changed && !(call->arg[1] & FUTEX_PRIVATE_FLAG)))
        return 0;
    thread->futex = futex;
    thread->futex_bits = bits;
    return sp_thread_wait(span_ns, -ETIMEDOUT);
}

static uint64_t span_until(int clock, const struct timespec *moment) {
    return self.current->has_deadline || !moment ? SP_FOREVER : sp_span_until(clock, moment);
}

/* With priority inheritance, the word holds its owner's id. */
static long take_futex(uint32_t *futex, uint64_t span_ns, long on_timeout) {
    if (*futex & FUTEX_TID_MASK)
        return sp_thread_wait(span_ns, on_timeout);
    *futex = (uint32_t)self.current->libc_id;
    return 0;
}

/* Waiters that are to be moved to another word are woken instead, which they must allow for. */
static long serve_futex(struct sp_call *call) {
    uint32_t *futex = SP_ARG(0), most = (uint32_t)call->arg[2], bits = (uint32_t)call->arg[5];
    int clock = call->arg[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    int operation = (int)call->arg[1] & FUTEX_CMD_MASK;
    if (!(call->arg[1] & FUTEX_PRIVATE_FLAG) && self.is_running)
        sp_processes_stir(SP_ALL_PROCESSES);
    switch (operation) {
    case FUTEX_WAIT:
        return wait_on_futex(call, sp_span_of(SP_ARG(3)), FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAIT_BITSET:
        return wait_on_futex(call, span_until(clock, SP_ARG(3)), bits);
    case FUTEX_WAKE:
        return wake(futex, most, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_WAKE_BITSET:
        return wake(futex, most, bits);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return wake(futex, UINT32_MAX, FUTEX_BITSET_MATCH_ANY);
    case FUTEX_LOCK_PI:
        return take_futex(futex, span_until(CLOCK_REALTIME, SP_ARG(3)), -ETIMEDOUT);
    case FUTEX_TRYLOCK_PI:
        return take_futex(futex, 0, -EAGAIN);
    case FUTEX_UNLOCK_PI:
        return *futex = 0;
    default:
        return -ENOSYS;
    }
}

/* What is left is written at each attempt, since a signal may end any. */
static long sleep_for(uint64_t span_ns, struct timespec *left) {
    set_deadline(span_ns, true);
    uint64_t left_ns = sp_thread_time_left(span_ns);
    if (left && left_ns)
        *left = sp_timespec_of(left_ns);
    return left_ns ? SP_BLOCKED : 0;
}

static long yield(struct sp_call *call) {
    sp_thread_poll(call, call->result = 0);
    return SP_YIELDED;
}

long sp_threads_serve(struct sp_call *call) {
    switch (call->number) {
    case SYS_futex:
        return serve_futex(call);
    case SYS_nanosleep:
        return sleep_for(sp_span_of(SP_ARG(0)), SP_ARG(1));
    case SYS_clock_nanosleep:
        return call->arg[1] & TIMER_ABSTIME
                   ? sleep_for(span_until((int)call->arg[0], SP_ARG(2)), NULL)
                   : sleep_for(sp_span_of(SP_ARG(2)), SP_ARG(3));
    case SYS_sched_yield:
        return yield(call);
    case SYS_set_tid_address:
        self.current->id_to_clear = SP_ARG(0);
        return self.current->id;
    case SYS_gettid:
        return self.current->id;
    case SYS_set_robust_list:
    case SYS_membarrier:
    case SP_CALL_RSEQ:
        return 0;
    default:
        return SP_NOT_MINE;
    }
}
