#include "sp_report/triage/minimise.h"

#include "sp_base/alloc.h"
#include "sp_engine/reduce/shrink_session.h"
#include "sp_engine/session/sessions.h"

#include <string.h>

/* A long sequence counts as several runs. */
#define INPUTS_PER_RUN 1024

struct attempt {
    struct examiner *examiner;
    char *signature;
    uint32_t timeout_ms;
    bool skips_exit;
    size_t runs_left;
    bool stopped;
    struct bytes *inputs; /* The candidate; it borrows its bytes. */
    size_t count, shrinking;
};

static enum shrink_verdict judge(struct attempt *attempt) {
    enum rerun rerun = RERUN_ABANDONED;
    if (attempt->runs_left && !attempt->stopped) {
        attempt->runs_left -= MIN(attempt->runs_left, 1 + attempt->count / INPUTS_PER_RUN);
        rerun = examiner_run(attempt->examiner,
                             (struct examination){attempt->inputs, attempt->count,
                                                  attempt->timeout_ms, attempt->skips_exit});
    }
    attempt->stopped = rerun == RERUN_ABANDONED;
    if (rerun != RERUN_CRASH)
        return attempt->stopped ? SHRINK_STOP : SHRINK_DIFFERENT;
    const char *signature = examiner_finding(attempt->examiner)->signature;
    return strcmp(signature, attempt->signature) == 0 ? SHRINK_SAME : SHRINK_DIFFERENT;
}

/* Drops runs of `length` inputs. The last is the one that crashes, unless that comes at exit. */
static void drop_inputs(struct attempt *attempt, struct sequence *sequence, size_t length) {
    size_t fixed = attempt->skips_exit;
    for (size_t at = 0; at + fixed < sequence->count && sequence->count > 1 && !attempt->stopped;) {
        size_t cut = MIN(MIN(length, sequence->count - 1), sequence->count - fixed - at);
        attempt->count = sequence->count - cut;
        for (size_t i = 0; i < attempt->count; i++)
            attempt->inputs[i] = sequence->inputs[i < at ? i : i + cut];
        if (judge(attempt) != SHRINK_SAME) {
            at += cut;
            continue;
        }
        for (size_t i = at; i < at + cut; i++)
            free((void *)sequence->inputs[i].data);
        sequence->count = attempt->count;
        memcpy(sequence->inputs, attempt->inputs, attempt->count * sizeof *attempt->inputs);
    }
}

static enum shrink_verdict try_input(void *context, struct bytes candidate) {
    struct attempt *attempt = context;
    attempt->inputs[attempt->shrinking] = candidate;
    return judge(attempt);
}

bool minimise(struct examiner *examiner, struct stenographer *stenographer,
              struct sequence *sequence, size_t runs, uint32_t timeout_ms) {
    const struct finding *finding = examiner_finding(examiner);
    struct attempt attempt = {examiner,   xstrdup(finding->signature),
                              timeout_ms, !finding->at_exit,
                              runs,       .inputs = xcalloc(sequence->count, sizeof(struct bytes))};
    for (size_t length = sequence->count; length > 1;) {
        length = (length + 1) / 2;
        drop_inputs(&attempt, sequence, length);
    }
    attempt.count = sequence->count;
    memcpy(attempt.inputs, sequence->inputs, attempt.count * sizeof *attempt.inputs);
    for (size_t i = sequence->count; i-- && !attempt.stopped;) {
        struct bytes *input = &sequence->inputs[i];
        attempt.shrinking = i;
        if (stenographer)
            stenographer_add_echoes(stenographer, input, timeout_ms, try_input, &attempt);
        input->size = (stenographer ? shrink_session : shrink)((uint8_t *)input->data, input->size,
                                                               1, try_input, &attempt);
        if (stenographer)
            session_ensure_mark(input);
        attempt.inputs[i] = *input;
    }
    free(attempt.inputs);
    free(attempt.signature);
    return !attempt.stopped;
}
