/* All that is not our own words is set as code, in which neither Markdown nor a code host finds
 * markup, links or mentions. There are no tables, since a '|' ends a cell even in code. */
#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/ci/files.h"
#include "sp_report/triage/group.h"

#include <inttypes.h>
#include <string.h>

/* With these, the file stays below the 1 MiB that GitHub shows of a step's summary. */
#define LISTED_SUITES 50
#define LISTED_GROUPS 20
#define LISTED_FILES 100
#define SPAN_BYTES 1024
#define BLOCK_BYTES 4096

/* The caller frees it. */
static char *clip(const char *text, size_t limit) {
    char *start = xformat("%.*s%s", (int)limit, text, strlen(text) > limit ? " [cut]" : "");
    char *clean = escape_to_utf8(start);
    free(start);
    return clean;
}

/* Only as many backticks as began a span can end it, so it begins with more than the text has. */
static void put_span(FILE *out, const char *before, const char *text, const char *after) {
    char *clean = clip(text, SPAN_BYTES);
    size_t longest = 0;
    for (char *at = clean; *at; at++) {
        longest = MAX(longest, strspn(at, "`"));
        if (*at == '\n')
            *at = ' ';
    }
    char *fence = memset(xcalloc(longest + 2, 1), '`', longest + 1);
    const char *padding = longest || !*clean ? " " : "";
    fprintf(out, "%s%s%s%s%s%s%s", before, fence, padding, clean, padding, fence, after);
    free(fence);
    free(clean);
}

/* It must follow a paragraph: after a list, the indent would only continue the last item. */
static void put_block(FILE *out, const char *text) {
    char *clean = clip(text, BLOCK_BYTES), *rest = clean;
    for (char *line; (line = strsep(&rest, "\n"));)
        fprintf(out, "\n    %s", line);
    fputs("\n", out);
    free(clean);
}

static void put_count(FILE *out, const char *what, size_t count) {
    if (count)
        fprintf(out, " %s: %zu.", what, count);
}

static void put_suite(FILE *out, const struct ci_suite *suite) {
    const struct job_verdict *verdict = &suite->verdict;
    put_span(out, "\n", suite->name, "");
    if (verdict->ruling == RULING_DID_NOT_RUN) {
        fputs(" was not fuzzed:\n", out);
        put_block(out, verdict_cause(verdict));
        return;
    }
    if (verdict->ruling == RULING_FOUND)
        fputs(" has a finding.", out);
    else
        fprintf(out, " was fuzzed with %" PRIu64 " runs, and nothing fails the job.",
                verdict->executions);
    put_count(out, "Crashes that did not come again in a fresh process",
              verdict->triage.unconfirmed);
    put_count(out, "Crashes still to be examined", verdict->triage.unexamined);
    put_count(out, "Hangs without a stack", verdict->triage.unexamined_hangs);
    fputs(verdict->leaks_unchecked ? " Leaks could not be looked for.\n" : "\n", out);
}

static void put_suites(FILE *out, const struct ci_job *job) {
    static const enum ruling worst_first[] = {RULING_FOUND, RULING_DID_NOT_RUN, RULING_PASSED};
    size_t count = 0;
    for (size_t r = 0; r < ARRAY_LEN(worst_first); r++)
        for (size_t i = 0; i < job->count; i++)
            if (job->suites[i].verdict.ruling == worst_first[r] && ++count <= LISTED_SUITES)
                put_suite(out, &job->suites[i]);
    if (count > LISTED_SUITES)
        fprintf(out, "\n%zu more harnesses are in junit.xml.\n", count - LISTED_SUITES);
}

static void put_group(FILE *out, const struct ci_suite *suite, const json_t *group, bool fails) {
    put_span(out, "\n**", text_of(group, "title"), "**");
    put_span(out, " in ", suite->name, "");
    if (group_is_open(group))
        put_span(out, fails ? ": " : ", which fails no job: ", text_of(group, "message"), ".");
    else
        put_span(out, " is not shown to be fixed, since ", text_of(group, "doubt"), ".");
    fputs(" To reproduce it:\n", out);
    put_block(out, text_of(group, "command"));
}

/* Those that fail the job, or the others that are not fixed. */
static void put_groups(FILE *out, const struct ci_suite *suite, bool failing, size_t *count) {
    for (size_t id = 0; suite->summary && id < json_array_size(suite->summary->groups); id++) {
        const json_t *group = json_array_get(suite->summary->groups, id);
        if (group_is_among(group, suite->summary->options->fail_on) != failing ||
            text_is(group, "status", "fixed"))
            continue;
        if (++*count == 1)
            fputs("\n### Findings\n", out);
        if (*count <= LISTED_GROUPS)
            put_group(out, suite, group, failing);
    }
}

static void put_findings(FILE *out, const struct ci_job *job) {
    size_t count = 0;
    for (int failing = true; failing >= false; failing--)
        for (size_t i = 0; i < job->count; i++)
            put_groups(out, &job->suites[i], failing, &count);
    if (count > LISTED_GROUPS)
        fprintf(out, "\n%zu more findings are in junit.xml.\n", count - LISTED_GROUPS);
}

static void put_ranges(FILE *out, const char *label, const char *ranges) {
    if (!ranges)
        return;
    char *start = fates_abridge(ranges);
    fprintf(out, "  - %s %s\n", label, start);
    free(start);
}

static void put_fates(FILE *out, const struct fates *fates) {
    fprintf(out, "\n### Changed lines\n\n%s\n%s", fates->headline, fates->file_count ? "\n" : "");
    for (size_t i = 0; i < MIN(fates->file_count, LISTED_FILES); i++) {
        const struct file_fates *file = &fates->files[i];
        put_span(out, "- ", file->path, "\n");
        put_ranges(out, "**Not run:**", file->ranges[FATE_NOT_RUN]);
        put_ranges(out, "Ran:", file->ranges[FATE_RAN]);
        put_ranges(out, "Unknown:", file->ranges[FATE_UNKNOWN]);
    }
    if (fates->file_count > LISTED_FILES)
        fprintf(out, "\n%zu more files are in junit.xml.\n", fates->file_count - LISTED_FILES);
    for (size_t i = 0; i < fates->remark_count; i++) {
        fprintf(out, "\n%s", fates->remarks[i].sentence);
        put_span(out, ", in ", fates->remarks[i].places, ".\n");
    }
}

char *ci_markdown(const struct ci_job *job) {
    static const char *const titles[] = {[RULING_DID_NOT_RUN] = "Fuzzing did not run as it should",
                                         [RULING_PASSED] = "Fuzzing passed",
                                         [RULING_FOUND] = "Fuzzing failed"};
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    fprintf(out, "## %s\n", titles[ci_verdict(job->suites, job->count).ruling]);
    put_suites(out, job);
    put_findings(out, job);
    if (job->fates)
        put_fates(out, job->fates);
    fclose(out);
    return must(text);
}
