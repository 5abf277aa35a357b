#include "sp_runtime/net/net.h"

#include "sp_runtime/native.h"
#include "sp_runtime/net/baton.h"
#include "sp_runtime/net/counters.h"
#include "sp_runtime/net/descriptors.h"
#include "sp_runtime/net/director.h"
#include "sp_runtime/net/faults.h"
#include "sp_runtime/net/identity.h"
#include "sp_runtime/net/kernel.h"
#include "sp_runtime/net/peers.h"
#include "sp_runtime/net/polling.h"
#include "sp_runtime/net/processes.h"
#include "sp_runtime/net/programs.h"
#include "sp_runtime/net/queues.h"
#include "sp_runtime/net/settings.h"
#include "sp_runtime/net/signals.h"
#include "sp_runtime/net/sockets.h"
#include "sp_runtime/net/transfer.h"
#include "sp_runtime/rewind/sessions.h"

static bool awaits_first_run;

static long offer_to_modules(struct sp_call *call) {
    static long (*const modules[])(struct sp_call * call) = {
        sp_transfer_serve,     sp_polling_serve,  sp_descriptors_serve, sp_threads_serve,
        sp_signals_serve_call, sp_sockets_serve,  sp_processes_serve,   sp_clock_serve,
        sp_identity_serve,     sp_counters_serve, sp_settings_serve,    sp_programs_serve,
        sp_kernel_serve};
    long result = SP_NOT_MINE;
    for (size_t i = 0; result == SP_NOT_MINE; i++)
        result = modules[i](call);
    return result;
}

static long attempt(struct sp_call *call) {
    long result = sp_faults_guard(offer_to_modules, call);
    return result == SP_BLOCKED ? sp_signals_interrupt(call) : result;
}

static void begin_run(void) {
    sp_kernel_begin_run();
    sp_peers_begin();
}

/* Only the fork server's children come back from this, each with all the threads still waiting. */
static _Noreturn void become_fork_server(void) {
    sp_processes_freeze_others();
    sp_kernel_end_start_up();
    awaits_first_run = true;
    sp_native_serve();
    sp_gate_reenter(sp_sessions_rewind() ? sp_sessions_take_stack() : sp_baton_stack());
}

static void end_run(enum sp_cue cue) {
    int exit_code = sp_processes_exit_code();
    sp_baton_end_others();
    if (!sp_kernel_in_session())
        sp_raw_exit(exit_code);
    sp_kernel_end_run();
    if (cue == SP_AGAIN)
        sp_sessions_retry();
    else
        sp_sessions_finish(exit_code);
    begin_run();
    if (cue == SP_AGAIN)
        sp_processes_fork_really();
}

/* Returns with a thread in the frame. No local may outlive a turn of the loop: by then the process
 * may have been rewound. */
static void schedule(struct sp_frame *frame) {
    for (;;) {
        struct sp_deadlines deadlines = {SP_FOREVER, SP_FOREVER};
        sp_objects_forget_waits();
        if (sp_process_may_run() && sp_threads_pick(frame, attempt, &deadlines)) {
            sp_thread_end_wait();
            if (sp_signals_deliver(frame))
                return;
            continue;
        }
        enum sp_cue cue = sp_process_rest(deadlines) ? SP_GO_ON : sp_director_step();
        if (cue == SP_READY)
            become_fork_server();
        if (cue == SP_OVER || cue == SP_AGAIN)
            end_run(cue);
        if (cue == SP_DEAF) {
            sp_threads_load(frame, (uint32_t)sp_thread_find(sp_director_culprit()));
            sp_hang(frame);
            return;
        }
    }
}

/* Returns false if the thread cannot go on at once. */
static bool answer(struct sp_frame *frame) {
    sp_sessions_note_frame(frame);
    long result = attempt(&frame->call);
    if (result == SP_BLOCKED || result == SP_YIELDED)
        sp_thread_suspend(frame, result == SP_BLOCKED);
    if (result == SP_BLOCKED || result == SP_YIELDED || result == SP_THREAD_GONE)
        return false;
    if (result == SP_LET_GO)
        return true;
    frame->call.result = result;
    sp_thread_end_wait();
    return sp_signals_deliver(frame);
}

static void serve(struct sp_frame *frame) {
    if (frame->call.number != SP_NO_CALL && answer(frame))
        return;
    if (awaits_first_run) {
        awaits_first_run = false;
        sp_sessions_begin();
        begin_run();
    }
    schedule(frame);
}

void sp_net_start(void) {
    /* A program that the server has run, and that we happen to have built, is left alone. */
    int32_t *root = &sp_rt.shared->work.net.root;
    if (*root > 0 && *root != SP_RAW(getpid, 0) && SP_RAW(kill, *root, 0) != -ESRCH)
        return;
    *root = (int)SP_RAW(getpid, 0);
    if (sp_has_other_threads())
        sp_net_fail(SP_NET_THREADS);
    sp_baton_open();
    sp_clock_open();
    sp_processes_open();
    sp_threads_open();
    sp_identity_open();
    sp_objects_open();
    sp_queues_open();
    sp_descriptors_simulate();
    sp_polling_open();
    sp_sockets_open();
    sp_peers_open();
    sp_director_open();
    sp_faults_open();
    sp_signals_simulate();
    sp_kernel_open();
    if (!sp_gate_open(serve, sp_baton_stack()))
        sp_net_fail(SP_NET_DISPATCH);
}
