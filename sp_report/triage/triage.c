#include "sp_report/triage/triage.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_report/triage/ci_files.h"
#include "sp_report/triage/minimise.h"

#include <string.h>
#include <unistd.h>

#define NEVER UINT64_MAX

/* The time that triage may have taken: so much at once, and then one part in so many. */
#define FIRST_ALLOWANCE_NS (2 * NS_PER_SECOND)
#define TIME_SHARE 10

/* Beyond the campaign's end. A CI job's verdict is worth more than its punctuality. */
#define OVERTIME_NS (750 * NS_PER_MS)
#define CI_OVERTIME_NS (10 * NS_PER_SECOND)
#define CI_MINIMISING_NS (5 * NS_PER_SECOND)

/* Minimising a group takes up to so many attempts, each twice as long as the last. */
#define ATTEMPTS 3
#define FIRST_ATTEMPT_NS NS_PER_SECOND
#define FIRST_ATTEMPT_RUNS 1000

#define LONE_TRIES 3 /* Some crashes depend on the address layout, or on a race. */
#define HISTORY_STEP 16
#define HISTORY_MEMORY (64U << 20)
#define BYTES_PER_INPUT 48 /* To keep one, beyond its content. */
#define LISTED_GROUPS 10

struct waiting {
    char *path, *feedback;
    struct sequence history;
    size_t history_bytes;
    struct waiting *next;
};

struct triage {
    const struct options *options;
    struct summary summary;
    struct examiner *examiner;
    char *input_path;
    struct ci_job job;

    struct waiting *first, **end;
    size_t history_bytes;
    bool put_off; /* A crash was left for a later run. */

    uint64_t began_ns, spent_ns, saved_ns;
    uint64_t campaign_end_ns; /* As far as can be told now. */
    uint64_t deadline_ns;     /* Of the work in hand. */
    bool unhurried;           /* The only limit is -E, so no result may depend on the clock. */
    uint32_t timeout_ms;
};

static bool keep_going(void *context) {
    const struct triage *triage = context;
    return !stopping_was_signalled() && (triage->unhurried || monotonic_ns() < triage->deadline_ns);
}

/* For a limit in which 0 means none. */
static uint64_t from_now(uint64_t ms) {
    return ms ? monotonic_ns() + ms * NS_PER_MS : NEVER;
}

static uint64_t after_campaign(const struct triage *triage, uint64_t ns) {
    return triage->campaign_end_ns == NEVER ? NEVER : triage->campaign_end_ns + ns;
}

static enum rerun run(struct triage *triage, const struct bytes *inputs, size_t count) {
    examiner_set_timeout(triage->examiner, triage->timeout_ms);
    triage->deadline_ns =
        after_campaign(triage, triage->options->ci ? CI_OVERTIME_NS : OVERTIME_NS);
    enum rerun rerun = RERUN_CLEAN;
    for (int tries = count == 1 ? LONE_TRIES : 1; tries && rerun == RERUN_CLEAN; tries--)
        rerun = examiner_run(triage->examiner, inputs, count);
    /* A slow symboliser must not let a job pass. */
    bool crashed = examiner_finding(triage->examiner)->signature;
    return crashed && triage->options->ci ? RERUN_CRASH : rerun;
}

static void adopt_inputs(struct triage *triage, json_t *group, const struct bytes *inputs) {
    group_describe(&triage->summary, group, triage->examiner);
    group_set_inputs(&triage->summary, group, inputs,
                     examiner_finding(triage->examiner)->inputs_run);
}

static json_t *record_of(struct triage *triage, const char *path) {
    char *name = escape_to_utf8(basename(path));
    json_t *record = json_object_get(triage->summary.crashes, name);
    if (!record) {
        record = json_pack("{ss}", "status", "waiting");
        json_object_set_new(triage->summary.crashes, name, record);
        triage->summary.changed = true;
    }
    free(name);
    return record;
}

/* Files the examiner's finding, to which `inputs` led. */
static void file_crash(struct triage *triage, const struct waiting *crash,
                       const struct bytes *inputs) {
    const struct finding *finding = examiner_finding(triage->examiner);
    json_t *record = record_of(triage, crash->path);
    set_text(record, "status", finding->inputs_run > 1 ? "sequence" : "confirmed");
    json_t *group = summary_group(&triage->summary, finding->signature);
    if (!group)
        return;
    if (!json_equal(json_object_get(record, "group"), json_object_get(group, "id")))
        set_number(group, "crashes", number_of(group, "crashes") + 1);
    set_number(record, "group", number_of(group, "id"));

    bool simpler = finding->inputs_run == 1 && number_of(group, "input_count") > 1;
    if (group_is_live(group) && !simpler)
        return;
    char *name = xformat("crashes/%s", basename(crash->path));
    set_text(group, "first_crash", name);
    free(name);
    if (crash->feedback)
        set_text(group, "feedback", crash->feedback);
    set_number(group, "attempts", 0);
    adopt_inputs(triage, group, inputs);
}

static void examine(struct triage *triage, struct waiting *crash) {
    struct sequence *all = &crash->history;
    if (!sequence_read(all, crash->path, false))
        return;
    /* A history can be long, and most often only its end matters. */
    const struct bytes *inputs = NULL;
    enum rerun rerun = RERUN_CLEAN;
    for (size_t count = 0; rerun == RERUN_CLEAN && count < all->count;) {
        count = MIN(MAX(count * HISTORY_STEP, 1), all->count);
        inputs = all->inputs + all->count - count;
        rerun = run(triage, inputs, count);
    }
    json_t *record = record_of(triage, crash->path);
    if (rerun == RERUN_CRASH) {
        file_crash(triage, crash, inputs);
    } else if (rerun == RERUN_CLEAN && !json_object_get(record, "group")) {
        set_text(record, "status", "unconfirmed");
        triage->job.unconfirmed++;
    }
    triage->put_off |= rerun == RERUN_ABANDONED;
    triage->summary.changed = true;
}

static struct waiting *take_waiting(struct triage *triage) {
    struct waiting *crash = triage->first;
    triage->first = crash->next;
    if (!triage->first)
        triage->end = &triage->first;
    triage->history_bytes -= crash->history_bytes;
    return crash;
}

static void free_waiting(struct waiting *crash) {
    sequence_free(&crash->history);
    free(crash->feedback);
    free(crash->path);
    free(crash);
}

/* The group that has had the fewest attempts, if any needs another. */
static json_t *next_to_minimise(const struct triage *triage) {
    /* Whoever times the way to a crash does not want to wait for this. */
    if (triage->options->stop.on_crash && !triage->options->ci)
        return NULL;
    json_t *next = NULL;
    for (size_t i = 0; i < json_array_size(triage->summary.groups); i++) {
        json_t *group = json_array_get(triage->summary.groups, i);
        if (group_is_live(group) &&
            number_of(group, "attempts") < (next ? number_of(next, "attempts") : ATTEMPTS))
            next = group;
    }
    return next;
}

static void minimise_group(struct triage *triage, json_t *group, uint64_t latest_ns) {
    json_int_t attempts = number_of(group, "attempts");
    struct sequence sequence = {0};
    bool done = true;
    triage->deadline_ns = latest_ns;
    examiner_set_timeout(triage->examiner, triage->timeout_ms);
    enum rerun rerun = group_read_inputs(&triage->summary, group, &sequence)
                           ? examiner_run(triage->examiner, sequence.inputs, sequence.count)
                           : RERUN_CLEAN;
    if (rerun == RERUN_CRASH) {
        /* Shortened inputs often hang, and each hang costs a whole timeout. */
        const struct finding *finding = examiner_finding(triage->examiner);
        if (!triage->unhurried)
            examiner_set_timeout(triage->examiner,
                                 MIN(triage->timeout_ms, 250 + 4 * finding->run_ms));
        triage->deadline_ns = MIN(latest_ns, monotonic_ns() + (FIRST_ATTEMPT_NS << attempts));
        char *signature = xstrdup(finding->signature);
        done = minimise(triage->examiner, &sequence, signature, FIRST_ATTEMPT_RUNS << attempts);
        free(signature);
        group_set_inputs(&triage->summary, group, sequence.inputs, sequence.count);
    }
    if (rerun != RERUN_ABANDONED)
        set_number(group, "attempts", done ? ATTEMPTS : attempts + 1);
    triage->summary.changed = true;
    sequence_free(&sequence);
}

/* Does one piece of work that can begin before `latest_ns`; false if there is none. */
static bool work(struct triage *triage, uint64_t latest_ns) {
    uint64_t began = monotonic_ns();
    triage->deadline_ns = latest_ns;
    if (!keep_going(triage))
        return false;
    json_t *group = next_to_minimise(triage);
    if (triage->first) {
        struct waiting *crash = take_waiting(triage);
        examine(triage, crash);
        free_waiting(crash);
    } else if (group) {
        minimise_group(triage, group, latest_ns);
    } else {
        return false;
    }
    triage->spent_ns += monotonic_ns() - began;
    return true;
}

static bool in_credit(const struct triage *triage) {
    return triage->spent_ns < FIRST_ALLOWANCE_NS + (monotonic_ns() - triage->began_ns) / TIME_SHARE;
}

/* Where memory is short, the latest inputs are the likeliest to matter. */
static void keep_history(struct triage *triage, struct waiting *crash,
                         const struct crash_event *event) {
    size_t from = event->history_count;
    for (; from; from--) {
        size_t bytes = event->history[from - 1].size + BYTES_PER_INPUT;
        if (triage->history_bytes + bytes > HISTORY_MEMORY)
            break;
        triage->history_bytes += bytes;
        crash->history_bytes += bytes;
    }
    for (; from < event->history_count; from++)
        sequence_append(&crash->history, event->history[from]);
}

void triage_crash(struct triage *triage, const struct crash_event *event) {
    bool ci = triage->options->ci;
    triage->campaign_end_ns = event->end_ns;
    if (strcmp(text_of(record_of(triage, event->path), "status"), "waiting") != 0 && !ci)
        return;
    struct waiting *crash = xcalloc(1, sizeof *crash);
    crash->path = xstrdup(event->path);
    crash->feedback = event->feedback ? xstrdup(event->feedback) : NULL;
    uint64_t began = monotonic_ns();
    keep_history(triage, crash, event);
    triage->spent_ns += monotonic_ns() - began;
    *triage->end = crash;
    triage->end = &crash->next;
    if (ci || in_credit(triage))
        work(triage, after_campaign(triage, ci ? CI_OVERTIME_NS : 0));
}

void triage_progress(struct triage *triage, const struct status *status, bool last) {
    triage->job.executions = status->session_executions;
    triage->campaign_end_ns = status->end_ns;
    /* Under -f there is one input file for both of us. */
    bool file_taken = status->target_busy && triage->options->target.input_path_fixed;
    /* A piece at a time, so that the screen and the stats stay alive. */
    uint64_t now = monotonic_ns();
    for (bool more = !last && !file_taken && !triage_failed(triage); more && in_credit(triage);)
        more = work(triage, triage->campaign_end_ns) && monotonic_ns() - now < FIRST_ATTEMPT_NS;
    /* Less often as it grows, since all of it is written each time. */
    if (now - triage->saved_ns > json_object_size(triage->summary.crashes) * 5 * NS_PER_MS) {
        summary_save(&triage->summary);
        triage->saved_ns = now;
    }
}

bool triage_failed(const struct triage *triage) {
    for (size_t i = 0; triage->options->ci && i < json_array_size(triage->summary.groups); i++)
        if (group_is_live(json_array_get(triage->summary.groups, i)))
            return true;
    return false;
}

/* The target may have been rebuilt, so the stack is taken anew as well. */
static void recheck_group(struct triage *triage, json_t *group) {
    struct sequence sequence = {0};
    enum rerun rerun = group_read_inputs(&triage->summary, group, &sequence)
                           ? run(triage, sequence.inputs, sequence.count)
                           : RERUN_CLEAN;
    if (rerun == RERUN_CRASH) {
        adopt_inputs(triage, group, sequence.inputs);
    } else if (rerun == RERUN_CLEAN && group_is_live(group)) {
        note("Fixed since the last job: %s", text_of(group, "title"));
        set_text(group, "status", "fixed");
        triage->summary.changed = true;
    }
    sequence_free(&sequence);
}

static void write_ci_files(const struct triage *triage) {
    char *junit = ci_junit(&triage->summary, &triage->job);
    char *sarif = ci_sarif(&triage->summary, &triage->job);
    summary_write(&triage->summary, "junit.xml", junit);
    summary_write(&triage->summary, "crashes.sarif", sarif);
    free(junit);
    free(sarif);
}

/* Beside the campaign's, and with the same suffix. */
static char *own_input_path(const struct options *options, const struct output *output) {
    const char *path = output_input_path(output), *name = basename(path);
    if (options->target.input_path_fixed)
        return xstrdup(path);
    return xformat("%.*s.triage%s", (int)(name - path), path, name);
}

struct triage *triage_open(const struct options *options, const struct output *output) {
    const struct stop_options *stop = &options->stop;
    struct triage *triage = xcalloc(1, sizeof *triage);
    uint64_t now = monotonic_ns();
    *triage = (struct triage){
        .options = options,
        .input_path = own_input_path(options, output),
        .job = {.name = options->output.banner},
        .end = &triage->first,
        .began_ns = now,
        .campaign_end_ns = from_now(stop->after_ms),
        .unhurried = stop->after_executions && !stop->after_ms && !stop->idle_ms,
        /* Writing a report takes a sanitizer far longer than a plain run. */
        .timeout_ms = 2 * MAX(options->target.timeout_ms, options->hang_timeout_ms) + 3000,
    };
    struct exec_config target = options->target;
    target.input_path = triage->input_path;
    target.keep_going = keep_going;
    target.context = triage;
    triage->examiner = examiner_open(&target);
    const char *id = options->output.id;
    summary_open(&triage->summary,
                 xformat("%s%s%s", options->output.dir, id ? "/" : "", id ? id : ""),
                 options->output.extension, &options->target);
    if (options->ci) {
        write_ci_files(triage); /* An earlier job's must not stand if this one breaks off. */
        for (size_t i = 0; i < json_array_size(triage->summary.groups); i++)
            recheck_group(triage, json_array_get(triage->summary.groups, i));
    }
    /* The campaign counts from its own start. */
    triage->campaign_end_ns = MIN(from_now(stop->after_ms), from_now(stop->idle_ms));
    return triage;
}

static void print_groups(const struct triage *triage) {
    const struct summary *summary = &triage->summary;
    size_t live = 0;
    for (size_t i = 0; i < json_array_size(summary->groups); i++) {
        const json_t *group = json_array_get(summary->groups, i);
        if (!group_is_live(group) || live++ >= LISTED_GROUPS)
            continue;
        char *report = triage->options->ci ? group_report(summary, group) : xstrdup("");
        /* Indented, since some CI systems take a line's first characters for a command. */
        char *rest = report;
        for (const char *line; (line = strsep(&rest, "\n")) && (rest || *line);)
            printf("  | %s\n", line);
        free(report);
        note("Crash group %03zu: %s\n    To reproduce it: %s", i, text_of(group, "title"),
             text_of(group, "command"));
    }
    if (live)
        note("Crash groups: %zu. Their reports are in %s/triage.", live, summary->dir);
    if (triage->job.unconfirmed)
        note("Crashes that did not come again in a fresh process: %zu.", triage->job.unconfirmed);
    if (triage->first || triage->put_off)
        note("Some crashes are still to be examined, when the campaign is resumed.");
}

bool triage_close(struct triage *triage) {
    uint64_t now = monotonic_ns(), latest = after_campaign(triage, OVERTIME_NS);
    latest = MIN(latest, now + (triage->options->ci ? CI_MINIMISING_NS : OVERTIME_NS));
    triage->campaign_end_ns = MIN(triage->campaign_end_ns, now);
    while (work(triage, latest))
        ;
    bool failed = triage_failed(triage);
    print_groups(triage);
    triage->job.finished = true;
    triage->job.run_ms = (monotonic_ns() - triage->began_ns) / NS_PER_MS;
    if (triage->options->ci)
        write_ci_files(triage);
    while (triage->first)
        free_waiting(take_waiting(triage));
    examiner_close(triage->examiner);
    summary_close(&triage->summary);
    free(triage->input_path);
    free(triage);
    return failed;
}
