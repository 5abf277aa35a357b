#include "sp_report/triage/inquest.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/evaluate/stopping.h"
#include "sp_report/triage/build_marks.h"
#include "sp_report/triage/minimise.h"
#include "sp_report/triage/reproduce.h"

#include <string.h>

#define FIRST_TRIES 3
#define HISTORY_STEP 16

/* The campaign has seen a hang outlast the whole timeout already. These are long enough to catch
 * it in its loop, and the second also to rule out a busy machine. */
#define GLIMPSE_MS 300
#define HANG_PROOF_MS 5000

static uint32_t crash_timeout_ms(const struct inquest *inquest) {
    return examination_timeout_ms(options_hang_timeout_ms(inquest->summary->options));
}

static uint32_t hang_timeout_ms(const struct inquest *inquest) {
    const struct options *options = inquest->summary->options;
    return MIN(options_hang_timeout_ms(options),
               options->fail_on & 1U << CLASS_HANG ? HANG_PROOF_MS : GLIMPSE_MS);
}

static enum rerun insist(const struct inquest *inquest, struct examination run, unsigned *tries,
                         uint64_t until_ns) {
    enum rerun rerun = examiner_insist(inquest->examiner, run, tries, until_ns);
    /* A slow symboliser must not keep a finding from a job. After a signal it waits for the next
     * job instead: without names, it would not join the group that another instance has made. */
    const struct finding *finding = examiner_finding(inquest->examiner);
    if (rerun == RERUN_ABANDONED && finding->signature && inquest->summary->options->ci &&
        !stopping_was_signalled())
        return report_class(finding->report.kind) == CLASS_HANG ? RERUN_HANG : RERUN_CRASH;
    return rerun;
}

static void set_inputs(const struct inquest *inquest, json_t *group, const struct bytes *inputs,
                       size_t count) {
    json_object_del(group, "conversation");
    if (inquest->stenographer && count) {
        char *text = stenographer_tell(
            inquest->stenographer, inputs[count - 1],
            group_class(group) == CLASS_HANG ? GLIMPSE_MS : crash_timeout_ms(inquest), false);
        set_text(group, "conversation", text);
        free(text);
    }
    group_set_inputs(inquest->summary, group, inputs, count);
}

/* Makes the examiner's finding, to which `inputs` led, that of the group. */
static void adopt(const struct inquest *inquest, json_t *group, const struct bytes *inputs,
                  bool flaky) {
    const struct finding *finding = examiner_finding(inquest->examiner);
    char *report = examiner_explain(inquest->examiner);
    group_describe(inquest->summary, group, finding, report);
    free(report);
    if (flaky)
        json_object_set_new(group, "flaky", json_true());
    struct exec_config build = {.argv = examiner_command(inquest->examiner)};
    build_marks_record(group, &build, finding->report.by_sanitizer);
    json_object_del(group, "sanitizer_build");
    if (build.argv != inquest->summary->options->target.argv)
        set_text(group, "sanitizer_build", build.argv[0]);
    set_inputs(inquest, group, inputs, finding->inputs_run);
}

/* Returns the group if it should take this suspect's inputs. */
static json_t *enter(const struct inquest *inquest, const struct suspect *suspect,
                     const struct finding *finding, const char *status) {
    json_t *group = summary_group(inquest->summary, finding->signature);
    /* With no room for a group, the last one is replaced rather than let a job pass. */
    if (!group && inquest->summary->options->ci && !groups_open_classes(inquest->summary))
        group = json_array_get(inquest->summary->groups, GROUP_LIMIT - 1);
    if (!suspect->is_stray) {
        json_t *record = summary_record(inquest->summary, suspect->is_hang, suspect->path);
        set_text(record, "status", status);
        if (group && !json_equal(json_object_get(record, "group"), json_object_get(group, "id")))
            set_number(group, "crashes", number_of(group, "crashes") + 1);
        if (group)
            set_number(record, "group", number_of(group, "id"));
    }
    /* One line may both leak and crash, and the graver must not hide behind the other. */
    unsigned fail_on = inquest->summary->options->fail_on;
    bool graver =
        fail_on & 1U << report_class(finding->report.kind) && !group_is_among(group, fail_on);
    bool simpler = finding->inputs_run == 1 && number_of(group, "input_count") > 1;
    if (!group || (group_is_open(group) && !simpler && !graver))
        return NULL;
    char *name = xformat("%s/%s", suspect->is_hang ? "hangs" : "crashes", basename(suspect->path));
    if (!suspect->is_stray)
        set_text(group, "first_crash", name);
    free(name);
    if (suspect->feedback)
        set_text(group, "feedback", suspect->feedback);
    set_number(group, "attempts", 0);
    return group;
}

static enum rerun try_crash(const struct inquest *inquest, const struct sequence *all,
                            uint64_t until_ns, struct examination *run, bool *flaky) {
    const struct bytes *end = all->inputs + all->count;
    unsigned tries = FIRST_TRIES;
    *run = (struct examination){end - 1, 1, crash_timeout_ms(inquest), false};
    enum rerun rerun = insist(inquest, *run, &tries, until_ns);
    *flaky = tries > 1;
    if (rerun != RERUN_CLEAN)
        return rerun;
    /* A history can be long, and most often only its end matters. */
    *flaky = false;
    while (rerun == RERUN_CLEAN && run->count < all->count) {
        run->count = MIN(run->count * HISTORY_STEP, all->count);
        run->inputs = end - run->count;
        rerun = insist(inquest, *run, &(unsigned){1}, until_ns);
    }
    if (rerun != RERUN_CLEAN)
        return rerun;
    *flaky = true;
    run->inputs = end - (run->count = 1);
    return insist(inquest, *run, &(unsigned){FLAKY_TRIES}, until_ns);
}

enum rerun inquest_examine(const struct inquest *inquest, struct suspect *suspect,
                           uint64_t insist_until_ns) {
    struct sequence *all = &suspect->inputs;
    bool packed = suspect->is_stray && strcmp(basename(suspect->path), "sequence") == 0;
    struct examination run = {.count = 1, .timeout_ms = hang_timeout_ms(inquest)};
    enum rerun rerun = RERUN_CLEAN;
    bool flaky = false;
    if (!sequence_read(all, suspect->path, packed))
        sequence_free(all);
    else if (suspect->is_hang && (run.inputs = all->inputs))
        rerun = insist(inquest, run, &(unsigned){1}, 0);
    else
        rerun = try_crash(inquest, all, insist_until_ns, &run, &flaky);
    inquest->summary->changed = true;
    /* It crashed in the campaign, so a hang now is no reason to let it pass as one. */
    if (rerun == RERUN_HANG && !suspect->is_hang && !suspect->is_stray)
        rerun = RERUN_CLEAN;
    if (rerun == RERUN_CLEAN && !suspect->is_stray) {
        json_t *record = summary_record(inquest->summary, suspect->is_hang, suspect->path);
        if (!json_object_get(record, "group"))
            set_text(record, "status", "unconfirmed");
    }
    if (rerun == RERUN_CLEAN || rerun == RERUN_ABANDONED)
        return rerun;
    const struct finding *finding = examiner_finding(inquest->examiner);
    json_t *group =
        enter(inquest, suspect, finding, finding->inputs_run > 1 ? "sequence" : "confirmed");
    if (group)
        adopt(inquest, group, run.inputs, flaky);
    return rerun;
}

void inquest_file_repeated(const struct inquest *inquest, const struct suspect *suspect, int signal,
                           size_t times) {
    struct finding finding = {.signal = signal,
                              .inputs_run = 1,
                              .report.kind = GROUP_REPEATED_KIND,
                              .signature = GROUP_REPEATED_KIND};
    snprintf(finding.report.message, sizeof finding.report.message,
             "the target died %zu times while it was fuzzed, but never in a fresh process (%s)",
             times, signal ? strsignal(signal) : "by an exit code");
    json_t *group = suspect->inputs.count ? enter(inquest, suspect, &finding, "unconfirmed") : NULL;
    if (!group)
        return;
    char *report =
        xformat("There is no stack: %s.\nA race, a damaged heap or a lack of memory may be "
                "the cause; a build with a sanitizer may show it.\n",
                finding.report.message);
    group_describe(inquest->summary, group, &finding, report);
    free(report);
    json_object_set_new(group, "flaky", json_true());
    set_number(group, "attempts", MINIMISING_ATTEMPTS);
    set_inputs(inquest, group, &suspect->inputs.inputs[suspect->inputs.count - 1], 1);
}

/* The group stays as it is, open or not, for this reason. */
static void doubt(json_t *group, const char *reason) {
    set_text(group, "doubt", reason);
    note("Not shown to be fixed, since %s: %s", reason, text_of(group, "title"));
}

static void judge_clean_runs(const struct inquest *inquest, json_t *group, unsigned tries) {
    const struct options *options = inquest->summary->options;
    const struct exec_info *info = examiner_target(inquest->examiner);
    const char *difference = build_marks_differ(group, &options->target, info);
    for (size_t i = 0; difference && i < options->sanitizer_builds.count; i++) {
        struct exec_config build = options_sanitizer_target(options, i, &options->target);
        difference = build_marks_differ(group, &build, info) ? difference : NULL;
    }
    if (number_of(group, "input_count") == 1 &&
        number_of(group, "input_size") > (json_int_t)options->target.max_input_size)
        difference = "its input is longer than -G";
    if (text_is(group, "kind", GROUP_REPEATED_KIND))
        difference = "it never came in a fresh process";
    json_int_t clean_runs = number_of(group, "clean_runs") + tries;
    if (difference) {
        doubt(group, difference);
        set_text(group, "status", "unchecked");
    } else if (json_is_true(json_object_get(group, "flaky")) && clean_runs < FLAKY_TRIES) {
        set_number(group, "clean_runs", clean_runs);
        doubt(group, "it comes only now and then, and this job had no time for enough tries");
    } else {
        note("Fixed since the last job: %s", text_of(group, "title"));
        set_text(group, "status", "fixed");
        json_object_del(group, "doubt");
    }
}

bool inquest_recheck(const struct inquest *inquest, json_t *group, uint64_t insist_until_ns) {
    struct sequence sequence = {0};
    bool was_fixed = text_is(group, "status", "fixed"), is_hang = group_class(group) == CLASS_HANG;
    inquest->summary->changed = true;
    if (!group_read_inputs(inquest->summary, group, &sequence)) {
        if (!was_fixed)
            doubt(group, "its input is lost from the cache, which must now be dropped");
        return true;
    }
    /* One that was confirmed at the first try may have been lucky. */
    unsigned tries = is_hang || was_fixed ? 1 : group_is_open(group) ? FLAKY_TRIES : FIRST_TRIES;
    struct examination run = {sequence.inputs, sequence.count,
                              is_hang ? hang_timeout_ms(inquest) : crash_timeout_ms(inquest),
                              false};
    enum rerun rerun = insist(inquest, run, &tries, insist_until_ns);
    /* A hang that was fixed may still be slow, so only the campaign can open it again. */
    if (rerun == RERUN_CRASH || (rerun == RERUN_HANG && is_hang && !was_fixed))
        adopt(inquest, group, sequence.inputs, tries > 1); /* The target may have been rebuilt. */
    else if (rerun == RERUN_HANG && !is_hang)
        doubt(group, "its input now hangs");
    else if (rerun == RERUN_CLEAN && !was_fixed)
        judge_clean_runs(inquest, group, tries);
    sequence_free(&sequence);
    return rerun != RERUN_ABANDONED;
}

void inquest_minimise(const struct inquest *inquest, json_t *group, size_t runs, bool by_count) {
    struct sequence sequence = {0};
    uint32_t timeout_ms = crash_timeout_ms(inquest);
    enum rerun rerun = RERUN_CLEAN;
    if (group_read_inputs(inquest->summary, group, &sequence))
        rerun =
            examiner_run(inquest->examiner,
                         (struct examination){sequence.inputs, sequence.count, timeout_ms, false});
    bool done = true;
    if (rerun == RERUN_CRASH && !by_count) /* Shortened inputs often hang. */
        timeout_ms = MIN(timeout_ms, 250 + 4 * examiner_finding(inquest->examiner)->run_ms);
    if (rerun == RERUN_CRASH)
        done = minimise(inquest->examiner, inquest->stenographer, &sequence, runs, timeout_ms);
    /* Outside a job the group may be an earlier build's, and a clean run its end. */
    bool is_flaky = rerun == RERUN_CLEAN && sequence.count && inquest->summary->options->ci &&
                    !json_object_get(group, "doubt");
    if (is_flaky)
        json_object_set_new(group, "flaky", json_true());
    if (rerun == RERUN_CRASH || is_flaky)
        set_inputs(inquest, group, sequence.inputs, sequence.count);
    if (rerun != RERUN_ABANDONED)
        set_number(group, "attempts",
                   done ? MINIMISING_ATTEMPTS : number_of(group, "attempts") + 1);
    inquest->summary->changed = true;
    sequence_free(&sequence);
}

char *inquest_last_words(const struct inquest *inquest, struct bytes input) {
    struct examination run = {&input, 1, GLIMPSE_MS, true};
    return examiner_run(inquest->examiner, run) == RERUN_ABANDONED
               ? xstrdup("")
               : examiner_explain(inquest->examiner);
}
