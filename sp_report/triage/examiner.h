/* examiner.h: runs inputs in a fresh process of the target, set up to explain a
 * crash rather than to be quick, and reads the explanation. */
#ifndef SP_REPORT_TRIAGE_EXAMINER_H
#define SP_REPORT_TRIAGE_EXAMINER_H

#include "sp_engine/exec/exec.h"
#include "sp_report/triage/report.h"

enum rerun { RERUN_CLEAN, RERUN_CRASH, RERUN_HANG, RERUN_ABANDONED };

/* The last crash or hang. */
struct finding {
    int signal;
    size_t inputs_run; /* The last of them failed. */
    bool at_exit;
    uint64_t run_ms;
    struct report report; /* It always names a kind. */
    char *signature;
};

/* The timeout for explaining a crash, given that of fuzzing: writing a report takes a sanitizer far
 * longer than a plain run. */
static inline uint32_t examination_timeout_ms(uint32_t timeout_ms) {
    return 2 * timeout_ms + 3000;
}

/* What to run, in order, up to the first input that fails. */
struct examination {
    const struct bytes *inputs;
    size_t count;
    uint32_t timeout_ms; /* For each. */
    bool skips_exit;     /* A persistent process need not exit, which saves its search for leaks. */
};

struct examiner;

/* Copies `target`, whose keep_going() must be set. The target starts when it is
 * first needed. */
struct examiner *examiner_open(const struct exec_config *target);

/* Likewise, for another build of the target. What runs clean in it goes on to `next`, which it
 * takes over. */
struct examiner *examiner_open_before(const struct exec_config *target, struct examiner *next);
void examiner_close(struct examiner *examiner);

enum rerun examiner_run(struct examiner *examiner, struct examination run);

/* Repeats the run until it fails, at most `*tries` times and, after the first few, not beyond
 * `until_ns`. Sets `*tries` to how many were made. */
enum rerun examiner_insist(struct examiner *examiner, struct examination run, unsigned *tries,
                           uint64_t until_ns);

/* Borrowed until the next run. Its signature is NULL unless the run failed. After
 * RERUN_ABANDONED it may have, and its frames then lack their names. */
const struct finding *examiner_finding(const struct examiner *examiner);

/* The command of the build that made the finding. */
char *const *examiner_command(const struct examiner *examiner);

/* Of the build that ran last, after a clean run. */
const struct exec_info *examiner_target(const struct examiner *examiner);

/* The finding's report for people, as valid UTF-8, for the caller to free. After a clean run,
 * the last lines of the target's stderr. */
char *examiner_explain(struct examiner *examiner);

#endif
