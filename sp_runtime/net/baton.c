#include "sp_runtime/net/baton.h"

#include "sp_runtime/gate/actions.h"
#include "sp_runtime/rewind/sessions.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define PART_LIMIT 16
#define BOX_BYTES (8 << 20)
#define CHILD_LIMIT 1024
#define BATON_SIGNAL 64

static struct part {
    uint8_t *start;
    size_t size, (*extent)(void);
} parts[PART_LIMIT];
static size_t part_count;

static struct box {
    int holder;
    uint32_t child_count;
    int children[CHILD_LIMIT]; /* 0 once reaped. */
    size_t sizes[PART_LIMIT];
    uint8_t bytes[];
} * box;

static struct {
    long id, root;
    bool has_forked;
    void (*begin)(void);
    uint8_t *stack;
} self;

static void *map(size_t size, int sharing) {
    void *memory = sp_raw_memory(size, sharing | MAP_NORESERVE);
    if (!memory)
        sp_raw_exit(1);
    return memory;
}

void *sp_net_memory(size_t size) {
    return map(size, MAP_PRIVATE);
}

void *sp_baton_stack(void) {
    return self.stack;
}

/* The fuzzer's signals are for whichever process has the baton. */
static uint64_t awaited_signals(void) {
    return SP_SIGNAL_BIT(BATON_SIGNAL) | SP_SIGNAL_BIT(SIGCHLD) | SP_SIGNAL_BIT(SP_DOOM_SIGNAL);
}

void sp_baton_open(void) {
    if (!self.stack) {
        self.stack = sp_net_memory(SP_GATE_STACK_BYTES);
        sp_mask_set(awaited_signals());
    }
    box = map(BOX_BYTES, MAP_SHARED);
    self.id = self.root = 0;
    self.has_forked = false;
}

bool sp_baton_is_root(void) {
    return self.id == self.root;
}

bool sp_baton_has_others(void) {
    return self.has_forked;
}

void sp_baton_carry(void *start, size_t size, size_t (*extent)(void)) {
    if (part_count == PART_LIMIT)
        __builtin_trap(); /* The parts are fixed: raise the limit. */
    parts[part_count++] = (struct part){start, size, extent};
}

static void pack(void) {
    uint8_t *at = box->bytes;
    for (size_t i = 0; i < part_count; at += box->sizes[i++]) {
        box->sizes[i] = parts[i].extent ? parts[i].extent() : parts[i].size;
        sp_copy(at, parts[i].start, box->sizes[i]);
    }
}

static void unpack(void) {
    const uint8_t *at = box->bytes;
    for (size_t i = 0; i < part_count; at += box->sizes[i++])
        sp_copy(parts[i].start, at, sp_least(box->sizes[i], parts[i].size));
}

static _Noreturn void die_like(int status) {
    sp_baton_end_others();
    if (WIFSIGNALED(status)) {
        sp_action_set(WTERMSIG(status), &(struct sp_action){0});
        sp_mask_set(0);
        SP_RAW(kill, self.id, WTERMSIG(status));
    }
    sp_raw_exit(WEXITSTATUS(status));
}

static void reap(void) {
    for (size_t i = 0; i < box->child_count; i++) {
        int child = box->children[i], status = 0;
        if (!child || SP_RAW(wait4, child, &status, WNOHANG) != child)
            continue;
        box->children[i] = 0;
        if (child == __atomic_load_n(&box->holder, __ATOMIC_ACQUIRE) || status)
            die_like(status);
    }
}

static void await_baton(void) {
    uint64_t signals = awaited_signals() | SP_SIGNAL_BIT(sp_rt.shared->control.kill_signal);
    while (__atomic_load_n(&box->holder, __ATOMIC_ACQUIRE) != self.id) {
        long signal = SP_RAW(rt_sigtimedwait, &signals, NULL, NULL, sizeof signals);
        if (signal == SIGCHLD && sp_baton_is_root())
            reap();
        else if (signal > 0 && signal != BATON_SIGNAL && sp_baton_is_root())
            SP_RAW(kill, box->holder, signal);
    }
    unpack();
}

void sp_baton_pass(long real_id, bool for_good) {
    real_id = real_id ? real_id : self.root;
    pack();
    __atomic_store_n(&box->holder, (int)real_id, __ATOMIC_RELEASE);
    SP_RAW(kill, real_id, BATON_SIGNAL);
    if (for_good && !sp_baton_is_root())
        sp_raw_exit(0);
    await_baton();
}

static _Noreturn void be_child(void) {
    self.id = SP_RAW(getpid, 0);
    SP_RAW(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (SP_RAW(getppid, 0) != self.root)
        sp_raw_exit(0);
    sp_sessions_leave();
    await_baton();
    self.begin();
    sp_gate_reenter(self.stack);
}

/* The child begins on a stack of its own, since the gate's may be in shared memory. */
long sp_baton_fork(void (*begin)(void)) {
    if (!self.has_forked) {
        self.id = self.root = box->holder = (int)SP_RAW(getpid, 0);
        box->child_count = 0;
    }
    uint32_t place = 0;
    while (place < box->child_count && box->children[place])
        place++;
    if (place == CHILD_LIMIT)
        return -EAGAIN;
    self.has_forked = true;
    self.begin = begin;
    long id = sp_clone_onto(SIGCHLD | (sp_baton_is_root() ? 0 : CLONE_PARENT),
                            self.stack + SP_GATE_STACK_BYTES, be_child);
    box->children[place] = id > 0 ? (int)id : 0;
    box->child_count += place == box->child_count;
    return id;
}

bool sp_baton_end_others(void) {
    for (size_t i = 0; self.has_forked && i < box->child_count; i++)
        if (box->children[i])
            SP_RAW(kill, box->children[i], SIGKILL);
    for (size_t i = 0; self.has_forked && i < box->child_count; i++)
        if (box->children[i])
            SP_RAW(wait4, box->children[i], NULL, 0);
    return self.has_forked;
}
