/* A suite has one case for the fuzzing itself, one for each group, and a skipped one for each thing
 * that it could not settle. The changed lines have a suite of their own, in which nothing fails. */
#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/ci/files.h"
#include "sp_report/triage/group.h"

#include <inttypes.h>

struct cases {
    const char *name;
    const struct ci_suite *suite; /* Either this, */
    const struct fates *fates;    /* or this. */
    FILE *out;
    size_t count, failures, errors, skipped;
};

static void put_xml(FILE *out, const char *before, const char *text, const char *after) {
    char *escaped = escape_for_xml(text);
    fprintf(out, "%s%s%s", before, escaped, after);
    free(escaped);
}

static void begin_case(struct cases *cases, const char *name) {
    put_xml(cases->out, "    <testcase classname=\"", cases->name, "\"");
    put_xml(cases->out, " name=\"", name, "\">");
    cases->count++;
}

static void put_skipped(struct cases *cases, const char *message) {
    put_xml(cases->out, "<skipped message=\"", message, "\"/>");
    cases->skipped++;
}

/* GitLab keeps only one case of each name. */
static char *case_name(const json_t *groups, size_t id) {
    const char *title = text_of(json_array_get(groups, id), "title");
    for (size_t earlier = 0; earlier < id; earlier++)
        if (text_is(json_array_get(groups, earlier), "title", title))
            return xformat("%s, group %03zu", title, id);
    return xstrdup(title);
}

static void put_details(FILE *out, const struct summary *summary, const json_t *group) {
    char *report = group_report(summary, group);
    if (*text_of(group, "doubt"))
        put_xml(out, "Not shown to be fixed, since ", text_of(group, "doubt"), ".\n");
    put_xml(out, "To reproduce it: ", text_of(group, "command"), "\n\n");
    put_xml(out, "", report, "");
    free(report);
}

static void put_group(struct cases *cases, size_t id) {
    const struct summary *summary = cases->suite->summary;
    const json_t *group = json_array_get(summary->groups, id);
    char *name = case_name(summary->groups, id);
    begin_case(cases, name);
    free(name);
    if (group_is_among(group, summary->options->fail_on)) {
        put_xml(cases->out, "<failure type=\"", text_of(group, "kind"), "\"");
        put_xml(cases->out, " message=\"", text_of(group, "message"), "\">");
        put_details(cases->out, summary, group);
        fputs("</failure>", cases->out);
        cases->failures++;
    } else if (!text_is(group, "status", "fixed")) {
        char *reason = xformat("%s is not in --fail-on", finding_class_names[group_class(group)]);
        put_skipped(cases, group_is_open(group) ? reason : text_of(group, "doubt"));
        free(reason);
        fputs("<system-out>", cases->out);
        put_details(cases->out, summary, group);
        fputs("</system-out>", cases->out);
    }
    fputs("</testcase>\n", cases->out);
}

static void put_skipped_case(struct cases *cases, const char *name, const char *message) {
    begin_case(cases, name);
    put_skipped(cases, message);
    fputs("</testcase>\n", cases->out);
}

static void put_unsettled(struct cases *cases, const char *name, size_t count, const char *what) {
    if (!count)
        return;
    char *message = xformat("%zu %s", count, what);
    put_skipped_case(cases, name, message);
    free(message);
}

static void put_cases(struct cases *cases) {
    const struct ci_suite *suite = cases->suite;
    const struct job_verdict *verdict = &suite->verdict;
    begin_case(cases, "fuzzing");
    cases->errors = verdict->ruling == RULING_DID_NOT_RUN;
    if (cases->errors)
        put_xml(cases->out, "<error message=\"", verdict_cause(verdict), "\"/>");
    fprintf(cases->out, "<system-out>%" PRIu64 " executions</system-out></testcase>\n",
            verdict->executions);
    for (size_t id = 0; suite->summary && id < json_array_size(suite->summary->groups); id++)
        put_group(cases, id);
    put_unsettled(cases, "unconfirmed crashes", verdict->triage.unconfirmed,
                  "did not crash in a fresh process");
    put_unsettled(cases, "unexamined hangs", verdict->triage.unexamined_hangs,
                  "are in hangs/ without a stack");
    if (verdict->leaks_unchecked)
        put_skipped_case(cases, "leak checks",
                         "LeakSanitizer needs ptrace(), which is forbidden here");
}

static void put_changed_file(struct cases *cases, const struct file_fates *file) {
    static const char *const labels[FATES] = {[FATE_NOT_BUILT] = "In no target",
                                              [FATE_NO_CODE] = "Without code",
                                              [FATE_UNKNOWN] = "Unknown",
                                              [FATE_NOT_RUN] = "Not run",
                                              [FATE_RAN] = "Ran"};
    begin_case(cases, file->path);
    if (file->counts[FATE_NOT_RUN] || !file->counts[FATE_RAN]) {
        enum line_fate fate = file->counts[FATE_NOT_RUN] ? FATE_NOT_RUN : FATE_UNKNOWN;
        char *ranges = fates_abridge(file->ranges[fate]);
        char *message = xformat("%s: %s", labels[fate], ranges);
        put_skipped(cases, message);
        free(message);
        free(ranges);
    }
    fputs("<system-out>", cases->out);
    for (int fate = FATE_RAN; fate >= 0; fate--)
        if (file->ranges[fate])
            fprintf(cases->out, "%s: %s\n", labels[fate], file->ranges[fate]);
    fputs("</system-out></testcase>\n", cases->out);
}

static void put_fates(struct cases *cases) {
    const struct fates *fates = cases->fates;
    if (!fates->file_count)
        put_skipped_case(cases, "all lines", fates->headline);
    for (size_t i = 0; i < fates->file_count; i++)
        put_changed_file(cases, &fates->files[i]);
    for (size_t i = 0; i < fates->remark_count; i++) {
        char *message = xformat("%s, in %s", fates->remarks[i].sentence, fates->remarks[i].places);
        put_skipped_case(cases, fates->remarks[i].topic, message);
        free(message);
    }
}

static void put_suite(FILE *out, struct cases cases, void put(struct cases *), uint64_t run_ms) {
    char *body;
    size_t size;
    cases.out = must(open_memstream(&body, &size));
    put(&cases);
    fclose(cases.out);
    put_xml(out, "  <testsuite name=\"", cases.name, "\"");
    fprintf(out,
            " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n"
            "%s  </testsuite>\n",
            cases.count, cases.failures, cases.errors, cases.skipped, (double)run_ms / 1000,
            (char *)must(body));
    free(body);
}

char *ci_junit(const struct ci_job *job) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    for (const struct ci_suite *suite = job->suites; suite < job->suites + job->count; suite++)
        put_suite(out, (struct cases){.name = suite->name, .suite = suite}, put_cases,
                  suite->verdict.run_ms);
    if (job->fates)
        put_suite(out, (struct cases){.name = "changed lines", .fates = job->fates}, put_fates, 0);
    fputs("</testsuites>\n", out);
    fclose(out);
    return must(text);
}
