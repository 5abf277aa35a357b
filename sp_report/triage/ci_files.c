#include "sp_report/triage/ci_files.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/version.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define BROKE_OFF "afl-fuzz did not finish; its output says why"

static void put_xml(FILE *out, const char *before, const char *text, const char *after) {
    char *escaped = escape_for_xml(text);
    fprintf(out, "%s%s%s", before, escaped, after);
    free(escaped);
}

static void begin_case(FILE *out, const struct ci_job *job, const char *name) {
    put_xml(out, "    <testcase classname=\"", job->name, "\"");
    put_xml(out, " name=\"", name, "\">");
}

static void put_group_case(FILE *out, const struct summary *summary, const struct ci_job *job,
                           const json_t *group) {
    begin_case(out, job, text_of(group, "title"));
    if (group_is_live(group)) {
        char *report = group_report(summary, group);
        put_xml(out, "<failure type=\"", text_of(group, "kind"), "\"");
        put_xml(out, " message=\"", text_of(group, "message"), "\">");
        put_xml(out, "To reproduce it: ", text_of(group, "command"), "\n\n");
        put_xml(out, "", report, "</failure>");
        free(report);
    }
    fputs("</testcase>\n", out);
}

/* One case for the run itself, one for each group, and one for all crashes that
 * did not come again. */
char *ci_junit(const struct summary *summary, const struct ci_job *job) {
    size_t groups = job->finished ? json_array_size(summary->groups) : 0, failures = 0, size;
    for (size_t i = 0; i < groups; i++)
        failures += group_is_live(json_array_get(summary->groups, i));
    char *text;
    FILE *out = must(open_memstream(&text, &size));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    put_xml(out, "  <testsuite name=\"", job->name, "\"");
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%d\" time=\"%.3f\">\n",
            1 + groups + !!job->unconfirmed, failures, !job->finished, !!job->unconfirmed,
            (double)job->run_ms / 1000);
    begin_case(out, job, "fuzzing");
    if (job->finished)
        fprintf(out, "<system-out>%" PRIu64 " executions</system-out>", job->executions);
    else
        fputs("<error message=\"" BROKE_OFF "\"/>", out);
    fputs("</testcase>\n", out);
    for (size_t i = 0; i < groups; i++)
        put_group_case(out, summary, job, json_array_get(summary->groups, i));
    if (job->unconfirmed) {
        begin_case(out, job, "unconfirmed crashes");
        fprintf(out, "<skipped message=\"%zu did not crash in a fresh process\"/></testcase>\n",
                job->unconfirmed);
    }
    fputs("  </testsuite>\n</testsuites>\n", out);
    fclose(out);
    return must(text);
}

static json_t *sarif_message(const char *text) {
    json_t *message = json_object();
    set_text(message, "text", text);
    return message;
}

/* Code hosts match paths against the checkout, in which the job runs. */
static json_t *sarif_file(const char *path) {
    char *here = getcwd(NULL, 0), *resolved = realpath(path, NULL);
    path = resolved ? resolved : path;
    size_t length = here ? strlen(here) : 0;
    if (here && strncmp(path, here, length) == 0 && path[length] == '/')
        path += length + 1;
    char *uri = escape_for_uri(path);
    json_t *file = json_pack("{ss+}", "uri", *path == '/' ? "file://" : "", uri);
    free(uri);
    free(resolved);
    free(here);
    return json_pack("{so}", "artifactLocation", file);
}

static json_t *sarif_location(const json_t *frame) {
    json_int_t line = number_of(frame, "line");
    json_t *place = sarif_file(text_of(frame, line > 0 ? "file" : "module"));
    if (line > 0)
        json_object_set_new(place, "region", json_pack("{sI}", "startLine", line));
    return json_pack("{so s[{ss}]}", "physicalLocation", place, "logicalLocations", "name",
                     text_of(frame, "function"));
}

static json_t *sarif_result(const struct summary *summary, const json_t *group) {
    const json_t *frames = json_object_get(group, "frames");
    json_t *stack = json_array();
    for (size_t i = 0; i < json_array_size(frames); i++)
        json_array_append_new(
            stack, json_pack("{so}", "location", sarif_location(json_array_get(frames, i))));
    json_t *location = json_array_size(frames) ? sarif_location(json_array_get(frames, 0))
                                               : json_pack("{so}", "physicalLocation",
                                                           sarif_file(*summary->target->argv));
    char *text = xformat("%s: %s\nTo reproduce it: %s", text_of(group, "title"),
                         text_of(group, "message"), text_of(group, "command"));
    json_t *result = json_pack("{ss ss so s[o] s[{so}] s{ss}}", "ruleId", text_of(group, "kind"),
                               "level", "error", "message", sarif_message(text), "locations",
                               location, "stacks", "frames", stack, "partialFingerprints",
                               "aflSpStack/v1", text_of(group, "signature"));
    free(text);
    return result;
}

char *ci_sarif(const struct summary *summary, const struct ci_job *job) {
    json_t *results = json_array(), *rules = json_array(), *kinds = json_object();
    for (size_t i = 0; job->finished && i < json_array_size(summary->groups); i++) {
        const json_t *group = json_array_get(summary->groups, i);
        const char *kind = text_of(group, "kind");
        if (!group_is_live(group))
            continue;
        json_array_append_new(results, sarif_result(summary, group));
        if (!json_object_get(kinds, kind))
            json_array_append_new(
                rules, json_pack("{ss so}", "id", kind, "shortDescription", sarif_message(kind)));
        json_object_set_new(kinds, kind, json_true());
    }
    json_t *run = json_pack("{s{s{ss ss so}} s[{sb}] so}", "tool", "driver", "name", "afl-sp",
                            "version", AFL_SP_VERSION, "rules", rules, "invocations",
                            "executionSuccessful", job->finished, "results", results);
    json_t *log =
        json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json",
                  "version", "2.1.0", "runs", run);
    char *text = must(json_dumps(log, JSON_INDENT(1)));
    json_decref(log);
    json_decref(kinds);
    return text;
}
