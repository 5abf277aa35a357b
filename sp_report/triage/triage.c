#include "sp_report/triage/triage.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_engine/tool/progress.h"
#include "sp_report/log.h"
#include "sp_report/triage/inquest.h"

#include <fnmatch.h>
#include <string.h>

#define EXAMINING "Examining and minimizing findings"
#define NEVER UINT64_MAX
#define NOT_SEEN (-1)

/* The time that triage may have taken: so much at once, and then one part in so many. */
#define FIRST_ALLOWANCE_NS (2 * NS_PER_SECOND)
#define TIME_SHARE 10

/* Beyond the campaign's end. A CI job's verdict is worth more than its punctuality. */
#define OVERTIME_NS (750 * NS_PER_MS)
#define CI_OVERTIME_NS (10 * NS_PER_SECOND)
#define CI_MINIMISING_NS (5 * NS_PER_SECOND)
#define CI_HANGS_NS (1500 * NS_PER_MS)

/* For trying an input again and again that did not crash at once. */
#define INSISTING_NS (2 * NS_PER_SECOND)
/* So many unconfirmed crashes are no accident. */
#define CONVINCING_REPEATS 3

/* Each attempt at minimising a group is twice as long as the last. */
#define FIRST_ATTEMPT_NS NS_PER_SECOND
#define FIRST_ATTEMPT_RUNS 1000

#define HISTORY_MEMORY (64U << 20)
#define BYTES_PER_INPUT 48 /* To keep one, beyond its content. */

struct waiting {
    struct suspect suspect;
    int signal; /* As the campaign saw it; NOT_SEEN if it is from an earlier run. */
    size_t history_bytes;
    struct waiting *next;
};

struct line {
    struct waiting *first, **end;
    size_t count;
};

struct triage {
    const struct options *options;
    struct summary summary;
    struct inquest inquest;
    struct triage_tally tally;
    struct progress progress;

    struct line faults;
    /* Hangs that fail no job. They wait for its end, and cost it no fuzzing. */
    struct line harmless;
    size_t history_bytes;
    bool owes_rechecks; /* Of earlier groups that cannot fail the job. */

    uint64_t began_ns, spent_ns, saved_ns;
    uint64_t campaign_end_ns; /* As far as can be told now. */
    uint64_t deadline_ns;     /* Of the work in hand. */
    bool unhurried;           /* The only limit is -E, so no result may depend on the clock. */
};

static bool keep_going(void *context) {
    const struct triage *triage = context;
    return !stopping_was_signalled() && (triage->unhurried || monotonic_ns() < triage->deadline_ns);
}

/* A finding keeps its conversation even when the time for it is up. */
static bool is_unsignalled(void *context) {
    (void)context;
    return !stopping_was_signalled();
}

/* Call whenever triage takes over from the campaign, whose time is not to be counted. */
static void begin_spell(struct triage *triage, const char *work) {
    triage->progress = progress_begin_work(log_progress_stream(triage->options), work);
}

/* For a limit in which 0 means none. */
static uint64_t from_now(uint64_t ms) {
    return ms ? monotonic_ns() + ms * NS_PER_MS : NEVER;
}

static uint64_t after_campaign(const struct triage *triage, uint64_t ns) {
    return triage->campaign_end_ns == NEVER ? NEVER : triage->campaign_end_ns + ns;
}

/* Sets the deadline for work that a verdict rests on, and returns until when it may insist. */
static uint64_t allow_confirming(struct triage *triage) {
    triage->deadline_ns =
        after_campaign(triage, triage->options->ci ? CI_OVERTIME_NS : OVERTIME_NS);
    return triage->unhurried ? NEVER : monotonic_ns() + INSISTING_NS;
}

static struct waiting *join(struct line *line, const char *path) {
    struct waiting *fault = xcalloc(1, sizeof *fault);
    fault->suspect.path = xstrdup(path);
    *(line->first ? line->end : &line->first) = fault;
    line->end = &fault->next;
    line->count++;
    return fault;
}

static void drop_first(struct triage *triage, struct line *line) {
    struct waiting *fault = line->first;
    line->first = fault->next;
    line->count--;
    triage->history_bytes -= fault->history_bytes;
    sequence_free(&fault->suspect.inputs);
    free(fault->suspect.feedback);
    free(fault->suspect.path);
    free(fault);
}

static void recheck_groups(struct triage *triage, bool those_that_fail) {
    begin_spell(triage, "Checking earlier findings");
    uint64_t end_ns = monotonic_ns() + FIRST_ALLOWANCE_NS;
    size_t index;
    json_t *group;
    json_array_foreach(triage->summary.groups, index, group) {
        bool may_fail = triage->options->fail_on & 1U << group_class(group);
        if (may_fail == those_that_fail &&
            (may_fail || triage->unhurried || monotonic_ns() < end_ns))
            triage->tally.unexamined +=
                !inquest_recheck(&triage->inquest, group, allow_confirming(triage)) && may_fail;
    }
}

/* Groups that cannot fail the job need not hold up its first inputs. But they must be up to date
 * before anything else is done with a group: a new crash would be filed under an old input. */
static void pay_rechecks(struct triage *triage) {
    if (triage->owes_rechecks)
        recheck_groups(triage, false);
    triage->owes_rechecks = false;
}

static void examine_first(struct triage *triage, struct line *line) {
    pay_rechecks(triage);
    struct waiting *fault = line->first;
    struct suspect *suspect = &fault->suspect;
    enum rerun rerun = inquest_examine(&triage->inquest, suspect, allow_confirming(triage));
    if (rerun == RERUN_ABANDONED)
        ++*(line == &triage->faults ? &triage->tally.unexamined : &triage->tally.unexamined_hangs);
    if (rerun == RERUN_CLEAN && fault->signal != NOT_SEEN && !suspect->is_hang &&
        ++triage->tally.unconfirmed >= CONVINCING_REPEATS)
        inquest_file_repeated(&triage->inquest, suspect, fault->signal, triage->tally.unconfirmed);
    drop_first(triage, line);
}

/* The group that has had the fewest attempts, if any needs another. */
static json_t *next_to_minimise(const struct triage *triage) {
    /* Whoever times the way to a crash does not want to wait for this. */
    if (triage->options->stop.on_crash && !triage->options->ci)
        return NULL;
    json_t *next = NULL, *group;
    size_t index;
    json_array_foreach(triage->summary.groups, index, group) {
        if (group_is_among(group, ~(1U << CLASS_HANG)) &&
            number_of(group, "attempts") <
                (next ? number_of(next, "attempts") : MINIMISING_ATTEMPTS))
            next = group;
    }
    return next;
}

/* Does one piece of work that can begin before `latest_ns`; false if there is none. */
static bool work(struct triage *triage, uint64_t latest_ns) {
    uint64_t began = monotonic_ns();
    triage->deadline_ns = latest_ns;
    json_t *group = next_to_minimise(triage);
    if (!keep_going(triage) || !(triage->faults.first || group))
        return false;
    if (triage->faults.first) {
        examine_first(triage, &triage->faults);
    } else {
        json_int_t attempts = number_of(group, "attempts");
        triage->deadline_ns = MIN(latest_ns, began + (FIRST_ATTEMPT_NS << attempts));
        inquest_minimise(&triage->inquest, group, FIRST_ATTEMPT_RUNS << attempts,
                         triage->unhurried);
        /* One whose first run alone is too long for an attempt needs a longer one. */
        if (number_of(group, "attempts") == attempts && triage->deadline_ns < latest_ns)
            set_number(group, "attempts", attempts + !stopping_was_signalled());
    }
    triage->spent_ns += monotonic_ns() - began;
    return true;
}

static bool in_credit(const struct triage *triage) {
    return triage->spent_ns < FIRST_ALLOWANCE_NS + (monotonic_ns() - triage->began_ns) / TIME_SHARE;
}

/* Where memory is short, the latest inputs are the likeliest to matter. */
static void keep_history(struct triage *triage, struct waiting *crash,
                         const struct fault_event *event) {
    uint64_t began = monotonic_ns();
    size_t from = event->history_count;
    for (; from; from--) {
        size_t bytes = event->history[from - 1].size + BYTES_PER_INPUT;
        if (triage->history_bytes + bytes > HISTORY_MEMORY)
            break;
        triage->history_bytes += bytes;
        crash->history_bytes += bytes;
    }
    for (; from < event->history_count; from++)
        sequence_append(&crash->suspect.inputs, event->history[from]);
    triage->spent_ns += monotonic_ns() - began;
}

/* A job must know whether an earlier crash is still the bug that it was. */
static bool needs_examining(struct triage *triage, const struct fault_event *event) {
    const json_t *record = summary_record(&triage->summary, event->is_hang, event->path);
    const json_t *id = json_object_get(record, "group");
    const json_t *group =
        id ? json_array_get(triage->summary.groups, json_integer_value(id)) : NULL;
    return text_is(record, "status", "waiting") || (triage->options->ci && !group_is_open(group));
}

bool triage_fault(struct triage *triage, const struct fault_event *event) {
    const struct options *options = triage->options;
    triage->campaign_end_ns = event->end_ns;
    pay_rechecks(triage);
    begin_spell(triage, "Examining a finding");
    if ((options->ci || !event->is_hang) && needs_examining(triage, event)) {
        bool is_harmless = event->is_hang && !(options->fail_on & 1U << CLASS_HANG);
        struct waiting *fault =
            join(is_harmless ? &triage->harmless : &triage->faults, event->path);
        fault->suspect.feedback = event->feedback ? xstrdup(event->feedback) : NULL;
        fault->suspect.is_hang = event->is_hang;
        fault->signal = event->signal;
        keep_history(triage, fault, event);
        /* A job that lets some kinds pass must not be taken over by them. */
        bool is_urgent = options->ci && !(triage_open_classes(triage) & ~(1U << CLASS_HANG));
        if (!is_harmless && (is_urgent || in_credit(triage)))
            work(triage, after_campaign(triage, options->ci ? CI_OVERTIME_NS : 0));
    }
    return triage->tally.unconfirmed && triage->tally.unconfirmed < CONVINCING_REPEATS;
}

void triage_progress(struct triage *triage, const struct status *status, bool last) {
    triage->campaign_end_ns = status->end_ns;
    /* We use the campaign's input file, so that the target sees the same name. */
    bool file_taken = status->target_busy && !status->target.shared_input;
    if (!file_taken)
        pay_rechecks(triage);
    begin_spell(triage, EXAMINING);
    bool has_failed = triage_open_classes(triage) & triage->options->fail_on;
    /* A piece at a time, so that the screen and the stats stay alive. */
    uint64_t now = monotonic_ns();
    for (bool more = !last && !file_taken && !has_failed; more && in_credit(triage);)
        more = work(triage, triage->campaign_end_ns) && monotonic_ns() - now < FIRST_ATTEMPT_NS;
    /* Less often as it grows, since all of it is written each time. */
    if (now - triage->saved_ns > json_object_size(triage->summary.crashes) * 5 * NS_PER_MS) {
        summary_save(&triage->summary);
        triage->saved_ns = now;
    }
}

unsigned triage_open_classes(const struct triage *triage) {
    return groups_open_classes(&triage->summary);
}

char *triage_last_words(struct triage *triage, struct bytes input) {
    triage->deadline_ns = monotonic_ns() + CI_OVERTIME_NS;
    begin_spell(triage, "Running an input that failed");
    return inquest_last_words(&triage->inquest, input);
}

/* Crashes that the last job had no time for, and the inputs of a summary that was damaged. */
static void take_up_leftovers(struct triage *triage) {
    const char *name;
    const json_t *record;
    json_object_foreach(triage->summary.crashes, name, record) {
        char *path = xformat("%s/crashes/%s", triage->summary.dir, name);
        if (text_is(record, "status", "waiting") && !strchr(name, '/'))
            join(&triage->faults, path)->signal = NOT_SEEN;
        free(path);
    }
    struct names files = {0};
    if (triage->summary.set_aside)
        dir_walk(triage->summary.set_aside, &files);
    for (size_t i = 0; i < files.count; i++)
        if (fnmatch("@(input|input.*|sequence)", basename(files.items[i]), FNM_EXTMATCH) == 0) {
            struct waiting *stray = join(&triage->faults, files.items[i]);
            stray->suspect.is_stray = true;
            stray->signal = NOT_SEEN;
        }
    names_free(&files);
}

static void recheck_earlier(struct triage *triage) {
    triage->owes_rechecks = true;
    recheck_groups(triage, true);
    take_up_leftovers(triage);
    while (triage->faults.first)
        examine_first(triage, &triage->faults);
}

struct triage *triage_open(const struct options *options, const struct output *output) {
    const struct stop_options *stop = &options->stop;
    struct triage *triage = xcalloc(1, sizeof *triage);
    *triage = (struct triage){
        .options = options,
        .began_ns = monotonic_ns(),
        .campaign_end_ns = from_now(stop->after_ms),
        .unhurried = stop->after_executions && !stop->after_ms && !stop->idle_ms,
    };
    struct exec_config target = options->target;
    target.input_path = output_input_path(output);
    target.borrows_input_file = true;
    target.rewind = REWIND_OFF;
    target.keep_going = keep_going;
    target.context = triage;
    target.pulse = progress_pulse(&triage->progress);
    /* A sanitizer explains a crash better, so its build goes first. */
    struct examiner *examiner = examiner_open(&target);
    for (size_t i = options->sanitizer_builds.count; i-- > 0;) {
        struct exec_config build = options_sanitizer_target(options, i, &target);
        examiner = examiner_open_before(&build, examiner);
    }
    triage->inquest =
        (struct inquest){&triage->summary, examiner,
                         target.net.transport ? stenographer_open(&target, is_unsignalled) : NULL};
    summary_open(&triage->summary, summary_dir(options->output.dir, options->output.id), options);
    if (options->ci)
        recheck_earlier(triage);
    /* The campaign counts from its own start. */
    triage->campaign_end_ns = MIN(from_now(stop->after_ms), from_now(stop->idle_ms));
    return triage;
}

static void finish_work(struct triage *triage) {
    bool ci = triage->options->ci;
    uint64_t limit_ns = triage->campaign_end_ns;
    triage->campaign_end_ns = monotonic_ns();
    while (ci && triage->faults.first &&
           !(triage_open_classes(triage) & triage->options->fail_on) &&
           work(triage, after_campaign(triage, CI_OVERTIME_NS)))
        continue;
    uint64_t now_ns = monotonic_ns();
    uint64_t minimising_ns = ci && limit_ns > now_ns ? MIN(limit_ns - now_ns, CI_MINIMISING_NS) : 0;
    uint64_t latest_ns = now_ns + MAX(minimising_ns, OVERTIME_NS);
    while (work(triage, latest_ns))
        continue;
    triage->campaign_end_ns = monotonic_ns();
    while (triage->harmless.first && !stopping_was_signalled() &&
           monotonic_ns() < after_campaign(triage, CI_HANGS_NS))
        examine_first(triage, &triage->harmless);
}

struct triage_tally triage_close(struct triage *triage) {
    pay_rechecks(triage);
    begin_spell(triage, EXAMINING);
    finish_work(triage);
    struct triage_tally tally = triage->tally;
    tally.open_classes = triage_open_classes(triage);
    tally.unexamined += triage->faults.count;
    tally.unexamined_hangs += triage->harmless.count;
    while (triage->faults.first)
        drop_first(triage, &triage->faults);
    while (triage->harmless.first)
        drop_first(triage, &triage->harmless);
    stenographer_close(triage->inquest.stenographer);
    examiner_close(triage->inquest.examiner);
    summary_close(&triage->summary);
    free(triage);
    return tally;
}
