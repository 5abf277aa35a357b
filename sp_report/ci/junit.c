/* A suite has one case for the fuzzing itself, one for each group, and a skipped one for each thing
 * that it could not settle. */
#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/ci/files.h"
#include "sp_report/triage/group.h"

#include <inttypes.h>

struct cases {
    const struct ci_suite *suite;
    FILE *out;
    size_t count, failures, skipped;
};

static void put_xml(FILE *out, const char *before, const char *text, const char *after) {
    char *escaped = escape_for_xml(text);
    fprintf(out, "%s%s%s", before, escaped, after);
    free(escaped);
}

static void begin_case(struct cases *cases, const char *name) {
    put_xml(cases->out, "    <testcase classname=\"", cases->suite->name, "\"");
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

static void put_unsettled(struct cases *cases, const char *name, size_t count, const char *what) {
    if (!count)
        return;
    char *message = xformat("%zu %s", count, what);
    begin_case(cases, name);
    put_skipped(cases, message);
    fputs("</testcase>\n", cases->out);
    free(message);
}

static void put_cases(struct cases *cases) {
    const struct ci_suite *suite = cases->suite;
    const struct job_verdict *verdict = &suite->verdict;
    begin_case(cases, "fuzzing");
    if (verdict->ruling == RULING_DID_NOT_RUN)
        put_xml(cases->out, "<error message=\"", verdict_cause(verdict), "\"/>");
    fprintf(cases->out, "<system-out>%" PRIu64 " executions</system-out></testcase>\n",
            verdict->executions);
    for (size_t id = 0; suite->summary && id < json_array_size(suite->summary->groups); id++)
        put_group(cases, id);
    put_unsettled(cases, "unconfirmed crashes", verdict->triage.unconfirmed,
                  "did not crash in a fresh process");
    put_unsettled(cases, "unexamined hangs", verdict->triage.unexamined_hangs,
                  "are in hangs/ without a stack");
    if (verdict->leaks_unchecked) {
        begin_case(cases, "leak checks");
        put_skipped(cases, "LeakSanitizer needs ptrace(), which is forbidden here");
        fputs("</testcase>\n", cases->out);
    }
}

static void put_suite(FILE *out, const struct ci_suite *suite) {
    char *body;
    size_t size;
    struct cases cases = {.suite = suite, .out = must(open_memstream(&body, &size))};
    put_cases(&cases);
    fclose(cases.out);
    put_xml(out, "  <testsuite name=\"", suite->name, "\"");
    fprintf(out,
            " tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" time=\"%.3f\">\n"
            "%s  </testsuite>\n",
            cases.count, cases.failures, suite->verdict.ruling == RULING_DID_NOT_RUN, cases.skipped,
            (double)suite->verdict.run_ms / 1000, (char *)must(body));
    free(body);
}

char *ci_junit(const struct ci_suite *suites, size_t count) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    for (size_t i = 0; i < count; i++)
        put_suite(out, &suites[i]);
    fputs("</testsuites>\n", out);
    fclose(out);
    return must(text);
}
