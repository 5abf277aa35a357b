#include "sp_runtime/native.h"

#include "sp_abi/input_file.h"
#include "sp_runtime/commands.h"
#include "sp_runtime/greeting.h"
#include "sp_runtime/memory.h"
#include "sp_runtime/rewind/rewind.h"
#include "sp_runtime/run.h"
#include "sp_runtime/spawn.h"
#include "sp_runtime/units.h"

#include <string.h>
#include <sys/wait.h>

/* The server keeps this on its stack, which it dirties anyway: every other page
 * that it writes costs a fault after each fork. */
struct ward {
    volatile pid_t child;
    volatile sig_atomic_t kills;
    volatile uint32_t killed_beat;
    pid_t resting;       /* The process that rewinds, while it is stopped. */
    bool owes_fresh_run; /* One ended between runs, as the next might, and so on for ever. */
};

static struct {
    pid_t server;
    struct ward *ward;
    struct sp_input_file file;
    uint32_t input_size;
    bool can_write, warm_up_is_fatal;
    uint32_t loans_serial; /* Of the command whose tokens were last taken. */
    uint32_t born_for;     /* The command during which the loop was entered. */
    sp_mutator *mutate;
} self;

/* The target gets a copy, at a fixed address, that it may write to. */
static inline bool deliver_input(void) {
    const struct sp_shared *shared = sp_rt.shared;
    struct sp_input input = shared->control.inputs[shared->work.progress.cursor.next_input];
    const uint8_t *data = shared->input_bytes + input.offset;
    if (!__afl_fuzz_ptr)
        return sp_takes_sessions() || shared->control.command.flags & SP_RUN_DELIVERED ||
               (self.can_write && sp_input_file_write(&self.file, data, input.size) == 0);
    memcpy(__afl_fuzz_ptr, data, input.size);
    __afl_fuzz_ptr[input.size] = 0;
    self.input_size = input.size;
    return true;
}

static void prepare_buffer(const struct sp_control *control) {
    __afl_fuzz_ptr = sp_raw_memory((size_t)control->max_input_size + 1, MAP_PRIVATE);
    __afl_fuzz_len = &self.input_size;
    if (!__afl_fuzz_ptr)
        sp_raw_exit(1);
}

/* By now the target may have put something else on its stdin, or limited the size of files, which
 * a write would answer with a signal. The fuzzer then writes each input itself. */
static void prepare_file(const struct sp_control *control) {
    struct stat stream = {0};
    struct rlimit size = {0};
    SP_RAW(fstat, STDIN_FILENO, &stream);
    SP_RAW(prlimit64, 0, RLIMIT_FSIZE, NULL, &size);
    self.file.path = control->input_path[0] ? control->input_path : NULL;
    self.file.never_unlink = control->never_unlink;
    self.can_write = size.rlim_cur >= control->max_input_size &&
                     (self.file.path || stream.st_ino == control->stdin_inode);
    self.file.fd = self.can_write && !self.file.path ? sp_spare_descriptor(STDIN_FILENO) : -1;
}

/* Only the server knows its child's id for certain. The fuzzer asks again if the
 * user's choice of signal was not enough. */
static void on_doom(int signal) {
    (void)signal;
    const struct sp_shared *shared = sp_rt.shared;
    uint32_t beat = shared->work.progress.beat;
    if (SP_RAW(getpid, 0) != self.server || self.ward->child <= 0 ||
        (beat != shared->control.doomed_beat && sp_run_is_intact()))
        return;
    self.ward->killed_beat = beat;
    int blow = self.ward->kills++ ? SIGKILL : shared->control.kill_signal;
    SP_RAW(kill, self.ward->child, blow);
}

static void end_start_up(void) {
    struct sp_work *work = &sp_rt.shared->work;
    sp_rt.states = work->counters + SP_STATE_BASE;
    sp_rt.state_mask = SP_STATE_SIZE - 1;
    sp_rt.annotations = &work->run.annotations;
}

static void prepare_server(struct ward *ward) {
    static const struct sigaction doom = {.sa_handler = on_doom, .sa_flags = SA_RESTART};
    static sigset_t signals;
    self.server = (pid_t)SP_RAW(getpid, 0);
    self.ward = ward;
    sigaction(SP_DOOM_SIGNAL, &doom, NULL);
    sigaddset(&signals, SP_DOOM_SIGNAL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    sp_spawn_prepare();
    sp_memory_enforce_limit();
    if (!sp_takes_sessions())
        (sp_rt.abilities & SP_HAS_SHARED_INPUT ? prepare_buffer
                                               : prepare_file)(&sp_rt.shared->control);
    sp_greeting_write();
    sp_scan_init(sp_rt.scan);
    end_start_up();
    sp_run_cancel();
}

/* A program that executes itself looks for the input where its first image did. */
static void join_run(void) {
    end_start_up();
    sp_units_arm();
    if ((sp_rt.abilities & (SP_HAS_SHARED_INPUT | SP_HAS_DRIVER)) == SP_HAS_SHARED_INPUT &&
        sp_rt.shared->work.progress.abilities & SP_HAS_SHARED_INPUT && sp_run_is_intact()) {
        prepare_buffer(&sp_rt.shared->control);
        deliver_input();
    }
}

/* A death is an input's doing only if its run was under way. A crash is answered
 * at once, so that the fuzzer can still ask what that process had run. So is the end of one that
 * rewound, so that it can decide whether another is worth having. */
static void bury(struct ward *ward, int status, bool rewound) {
    struct sp_work *work = &sp_rt.shared->work;
    enum sp_ending ending = ward->kills ? SP_KILLED : SP_DIED;
    if (!sp_run_is_intact()) {
        work->progress.magic = 0;
        work->progress.last_status = status;
        work->progress.last_ending = ending;
        sp_command_answer();
        return;
    }
    bool running = work->progress.beat & 1;
    bool killed_too_late = ward->kills && ward->killed_beat != work->progress.beat;
    if (running && work->run.warming_up)
        self.warm_up_is_fatal = true;
    if (!running || killed_too_late || work->run.warming_up)
        sp_run_cancel();
    else if (!sp_run_finish(ending, status) || rewound)
        sp_command_answer();
    ward->owes_fresh_run = rewound && !running;
}

/* A process that rewinds stops itself, between runs, to let a fresh one have a turn. */
static void watch_over(struct ward *ward, pid_t child, bool rewinds) {
    struct sp_progress *progress = &sp_rt.shared->work.progress;
    struct rusage usage = {0};
    int status;
    ward->child = child;
    do
        status = sp_spawn_wait(child, rewinds ? WUNTRACED : 0, &usage);
    while (WIFSTOPPED(status) && progress->beat & 1);
    ward->child = 0;
    if (WIFSTOPPED(status)) {
        ward->resting = child;
        return;
    }
    if ((uint64_t)usage.ru_maxrss << 10 > progress->peak_rss)
        progress->peak_rss = (uint64_t)usage.ru_maxrss << 10;
    bury(ward, status, rewinds);
}

static void wake_rewinder(struct ward *ward) {
    pid_t child = ward->resting;
    ward->resting = ward->kills = 0;
    SP_RAW(kill, child, SIGCONT);
    watch_over(ward, child, true);
}

/* Returns true in the child. */
static bool run_child(struct ward *ward, bool rewinds) {
    struct sp_work *work = &sp_rt.shared->work;
    if (rewinds) {
        sp_rewind_prepare();
        sp_run_cancel();
        work->rewinding.births++;
    }
    work->progress.process_first = work->progress.cursor.next_input;
    work->progress.warmed_up = false;
    work->run.before_loop = true;
    work->run.footing = SP_FRESH;
    sp_run_begin();
    ward->kills = 0;
    pid_t child = sp_spawn();
    if (child == 0) {
        if (rewinds)
            sp_rewind_begin(sp_takes_sessions() ? NULL : &self.file);
        return true;
    }
    if (child > 0) {
        watch_over(ward, child, rewinds);
        return false;
    }
    work->progress.fork_error = errno;
    sp_run_cancel();
    sp_command_answer();
    return false;
}

void sp_native_serve(void) {
    if (__atomic_exchange_n(&sp_rt.shared->work.progress.has_server, true, __ATOMIC_ACQ_REL)) {
        join_run();
        return;
    }
    struct ward ward = {0};
    prepare_server(&ward);
    for (;;) {
        sp_command_await_input();
        bool rewinds = sp_rt.shared->control.command.flags & SP_RUN_REWIND;
        if (rewinds && ward.resting) {
            wake_rewinder(&ward);
        } else if (!deliver_input()) {
            sp_rt.shared->work.progress.needs_delivery = true;
            sp_command_answer();
        } else if (run_child(&ward, rewinds && !ward.owes_fresh_run)) {
            return; /* NOLINT(clang-analyzer-core.StackAddressEscape): children never use it. */
        }
    }
}

bool sp_native_warm_up(void) {
    struct sp_work *work = &sp_rt.shared->work;
    if (self.warm_up_is_fatal || sp_rt.shared->control.command.flags & SP_RUN_NO_WARM_UP)
        return false;
    work->progress.warmed_up = work->run.warming_up = true;
    return true;
}

/* Where this process cannot go on it leaves, between runs, and the server takes
 * the input. */
static inline void begin_next(void) {
    const struct sp_command *command = &sp_rt.shared->control.command;
    sp_command_await_input();
    bool replaced = command->flags & SP_RUN_NEW_PROCESS && command->serial != self.born_for;
    if (replaced || !deliver_input())
        sp_raw_exit(0);
    sp_run_begin();
}

static __attribute__((noinline)) void mutate_while_asked(void) {
    const struct sp_command *command = &sp_rt.shared->control.command;
    while (command->flags & SP_RUN_MUTATE && self.mutate) {
        uint64_t seed = command->mutation_seed + sp_rt.shared->work.progress.cursor.next_input;
        size_t limit = command->mutant_limit;
        size_t size =
            self.mutate(__afl_fuzz_ptr, sp_at_most(self.input_size, limit), limit, sp_mix(seed));
        sp_run_finish_mutant(__afl_fuzz_ptr, size < limit ? size : limit);
        begin_next();
    }
}

const struct sp_loans *__sp_harness_loans(bool *is_new) {
    const struct sp_control *control = sp_rt.shared ? &sp_rt.shared->control : NULL;
    if (!control)
        return NULL;
    *is_new = control->command.serial != self.loans_serial;
    self.loans_serial = control->command.serial;
    return &control->loans;
}

void sp_native_enter_loop(sp_mutator *mutate) {
    sp_rewind_end();
    self.born_for = sp_rt.shared->control.command.serial;
    self.mutate = mutate;
    sp_run_cancel();
    sp_rt.shared->work.run.before_loop = false;
    sp_rt.shared->work.run.footing = SP_FRESH;
    sp_rt.shared->work.progress.abilities |= SP_HAS_LOOP;
    sp_run_begin();
    mutate_while_asked();
}

static inline bool is_asked_to_exit(void) {
    const struct sp_command *command = &sp_rt.shared->control.command;
    return command->flags & SP_RUN_THEN_EXIT &&
           sp_rt.shared->work.progress.cursor.next_input + 1 == command->end;
}

bool sp_native_next(bool more) {
    if (!sp_run_is_intact())
        sp_raw_exit(0);
    bool spent = more && sp_memory_is_spent();
    if (is_asked_to_exit() || ((spent || !more) && sp_rt.shared->control.judge_exits)) {
        sp_run_extend_to_exit();
        return false;
    }
    sp_run_finish(SP_RETURNED, 0);
    if (!more)
        return false;
    if (spent)
        sp_raw_exit(0);
    begin_next();
    if (sp_rt.shared->control.command.flags & SP_RUN_MUTATE)
        mutate_while_asked();
    return true;
}
