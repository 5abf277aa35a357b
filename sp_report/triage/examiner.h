/* examiner.h: runs inputs in a fresh process of the target, set up to explain a
 * crash rather than to be quick, and reads the explanation. */
#ifndef SP_REPORT_TRIAGE_EXAMINER_H
#define SP_REPORT_TRIAGE_EXAMINER_H

#include "sp_engine/exec/exec.h"
#include "sp_report/triage/report.h"

enum rerun { RERUN_CLEAN, RERUN_CRASH, RERUN_ABANDONED };

/* The last crash. */
struct finding {
    int signal;
    size_t inputs_run; /* The last of them crashed. */
    uint64_t run_ms;
    struct report report; /* It always names a kind. */
    char *signature;
};

struct examiner;

/* Copies `target`, whose keep_going() must be set. The target starts when it is
 * first needed. */
struct examiner *examiner_open(const struct exec_config *target);
void examiner_close(struct examiner *examiner);
void examiner_set_timeout(struct examiner *examiner, uint32_t timeout_ms);

/* Runs the inputs in order, up to the first that crashes. A hang counts as clean. */
enum rerun examiner_run(struct examiner *examiner, const struct bytes *inputs, size_t count);

/* Borrowed until the next run. Its signature is NULL unless there was a crash. After
 * RERUN_ABANDONED there may have been one, whose frames then lack their names. */
const struct finding *examiner_finding(const struct examiner *examiner);

/* The finding's report for people, as valid UTF-8, for the caller to free. */
char *examiner_explain(struct examiner *examiner);

#endif
