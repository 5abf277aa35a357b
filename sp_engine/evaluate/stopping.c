#include "sp_engine/evaluate/stopping.h"

#include "sp_base/alloc.h"

#include <signal.h>

#define BARREN_CYCLES 100

static volatile sig_atomic_t stop_signal;

static void on_stop_signal(int number) {
    stop_signal = number;
}

static void on_skip_signal(int number) {
    (void)number;
}

void stopping_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup a hang-up must stay harmless. */
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    /* AFL skips the current entry on SIGUSR1. A turn here lasts milliseconds, so there is nothing
     * to skip. The handler is empty because the target would inherit SIG_IGN. */
    action.sa_handler = on_skip_signal;
    sigaction(SIGUSR1, &action, NULL);
}

bool stopping_was_signalled(void) {
    return stop_signal;
}

const char *stopping_by_time(const struct stop_options *limits, const struct clock *clock,
                             const struct ledger *ledger) {
    uint64_t run_ms = (monotonic_ns() - clock->start_ns) / NS_PER_MS;
    if (stop_signal)
        return "a signal asked for it";
    if (limits->after_ms && run_ms >= limits->after_ms)
        return "the time limit was reached";
    if (limits->idle_ms && (ledger ? ledger_idle_ms(ledger) : run_ms) >= limits->idle_ms)
        return "nothing new was found for the time allowed";
    return NULL;
}

uint64_t stopping_foresee(const struct stop_options *limits, const struct clock *clock,
                          const struct ledger *ledger) {
    uint64_t end_ns =
        limits->after_ms ? clock->start_ns + limits->after_ms * NS_PER_MS : UINT64_MAX;
    if (!limits->idle_ms)
        return end_ns;
    uint64_t last_find_ns = monotonic_ns() - ledger_idle_ms(ledger) * NS_PER_MS;
    return MIN(end_ns, last_find_ns + limits->idle_ms * NS_PER_MS);
}

const char *stopping_by_work(const struct stop_options *limits, uint64_t executions,
                             const struct ledger *ledger, const struct queue_counts *queue) {
    if (limits->after_executions && executions >= limits->after_executions)
        return "the execution limit was reached";
    if (limits->after_one_entry && queue->pending < queue->usable)
        return "one entry was fuzzed";
    if (limits->when_done && !queue->pending &&
        ledger_totals(ledger).cycles_without_finds > BARREN_CYCLES)
        return "many cycles found nothing new";
    return NULL;
}
