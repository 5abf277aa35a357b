#include "sp_report/outlook.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/figures.h"

#include <string.h>

/* Before this many runs, a lack of finds means nothing, however long they took. */
#define LEAST_RUNS 5000
/* After those, a campaign is judged once it has had either of these. */
#define ENOUGH_RUNS 1000000
#define ENOUGH_MS 60000

/* Finds come at ever longer gaps, so "lately" is the second half of the campaign: after a find in
 * that, running as long again is likely to bring another. */
#define LATELY 0.5
/* Inferred states have no end. They are a reason to go on only until this part of the campaign has
 * passed without a new edge. */
#define PATIENCE_WITH_STATES 0.9
/* A short trial of a feedback always finds a few states. This share of the time is more. */
#define LEAST_LIVE_SHARE 0.05

enum trend {
    TREND_BLIND,
    TREND_ONE_PATH,
    TREND_TOO_EARLY,
    TREND_EDGES,
    TREND_STATES,
    TREND_COMPLETE,
    TREND_COUNTS,
    TREND_STALLED,
};

/* Whether something happened at `then_ms`, and that lies in the last `part` of the campaign. */
static bool is_within(const struct status *status, uint64_t then_ms, double part) {
    return then_ms && (double)then_ms >= (1 - part) * (double)status->totals.run_ms;
}

static bool finds_annotated_states(const struct status *status) {
    return is_within(status, status->totals.last_state_ms, LATELY);
}

/* A feedback is live while its pool grows in step with its runs, and not as noise does. */
static bool finds_states(const struct status *status) {
    double share = 0;
    for (size_t i = 0; i < status->feedback_count; i++)
        if (strcmp(status->feedbacks[i].status, "live") == 0)
            share += status->feedbacks[i].share;
    return share >= LEAST_LIVE_SHARE || finds_annotated_states(status);
}

/* One entry is enough for all edges, and no mutant or import has ever done anything else. */
static bool has_one_path(const struct status *status) {
    return status->session_executions - status->starting_executions >= LEAST_RUNS &&
           status->favoured <= 1 && !status->totals.found && !status->totals.imported &&
           !status->saved_crashes && !status->saved_hangs;
}

static bool has_all_edges(const struct status *status) {
    return status->edges_found >= status->target.edge_count;
}

static enum trend trend_of(const struct options *options, const struct status *status) {
    const struct totals *totals = &status->totals;
    if (options->target.uninstrumented)
        return TREND_BLIND;
    uint64_t runs = totals->executions - status->starting_executions;
    if (runs < LEAST_RUNS)
        return TREND_TOO_EARLY;
    if (has_one_path(status) && !finds_states(status))
        return TREND_ONE_PATH;
    if (runs < ENOUGH_RUNS && totals->run_ms < ENOUGH_MS)
        return TREND_TOO_EARLY;
    if (is_within(status, totals->edge_record.set_ms, LATELY) && !has_all_edges(status))
        return TREND_EDGES;
    if (finds_states(status))
        return TREND_STATES;
    if (has_all_edges(status))
        return TREND_COMPLETE;
    return is_within(status, totals->last_count_ms, LATELY) ? TREND_COUNTS : TREND_STALLED;
}

static char *describe(enum trend trend, const struct totals *totals) {
    struct figure idle =
        figure_time(totals->run_ms - MIN(totals->run_ms, totals->edge_record.set_ms));
    switch (trend) {
    case TREND_BLIND:
        return xstrdup("No coverage to judge by");
    case TREND_ONE_PATH:
        return xstrdup("No mutant has taken a new path");
    case TREND_TOO_EARLY:
        return xstrdup("Too early to tell whether it has stalled");
    case TREND_EDGES:
        return xformat("Still finding new edges, the last %s ago", idle.text);
    case TREND_STATES:
        return xformat("New states, but no new edge for %s", idle.text);
    case TREND_COMPLETE:
        return xstrdup("Every edge has been reached");
    case TREND_COUNTS:
        return xformat("New hit counts, but no new edge for %s", idle.text);
    default:
        return xformat("No new edge for %s", idle.text);
    }
}

/* Returns NULL if the step is to look at the blockers. */
static const char *next_step(enum trend trend, const struct options *options,
                             const struct status *status) {
    /* Those that a resumed campaign began with may have been fixed, and -C looks for more. */
    if (status->total_crashes && status->saved_crashes && !options->explore_crashes)
        return "look at the crashes";
    if (status->total_timeouts && status->saved_hangs && options->fail_on & 1U << CLASS_HANG)
        return "look at the hangs";
    switch (trend) {
    case TREND_BLIND:
        return "build the target with afl-sp-cc, and leave out -n";
    case TREND_ONE_PATH:
        return "check that the target reads its input";
    case TREND_COMPLETE:
        return "stop, or let the harness call more code";
    case TREND_TOO_EARLY:
    case TREND_EDGES:
        return "run longer";
    case TREND_STATES:
        if (is_within(status, status->totals.edge_record.set_ms, PATIENCE_WITH_STATES) ||
            finds_annotated_states(status) || has_all_edges(status))
            return "run longer";
        break;
    default:
        break;
    }
    return status->target.native ? NULL : "add seeds or a dictionary";
}

char *outlook_line(const struct options *options, const struct status *status, size_t width) {
    enum trend trend = trend_of(options, status);
    const char *step = next_step(trend, options, status);
    char *finding = describe(trend, &status->totals);
    char *line = xformat("%s: %s", finding, step ? step : "see afl-sp-report --blockers");
    if (!step) {
        char *dir = escape_for_shell(options->output.dir);
        append_text(&line, " ", strlen(line) + 1 + strlen(dir) <= width ? dir : "OUT");
        free(dir);
    }
    free(finding);
    return line;
}
