/* One run for the whole job, with a result for each open group. It has every member that GitHub's
 * code scanning asks for. */
#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/version.h"
#include "sp_report/ci/files.h"
#include "sp_report/triage/group.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#define SOURCE_LIMIT (16U << 20)

static const char *const class_meanings[FINDING_CLASSES] = {
    [CLASS_CRASH] = "An input made the program crash, or a sanitizer stop it.",
    [CLASS_LEAK] = "An input made the program lose memory that it had allocated.",
    [CLASS_EXIT] = "An input made the harness end the process, where it should have returned.",
    [CLASS_OOM] = "An input made the program ask for more memory than its limit.",
    [CLASS_HANG] = "An input made the program run for longer than its timeout.",
};

struct run {
    json_t *results, *rules, *notifications;
    json_t *rule_ids, *fingerprints; /* Those so far; the latter with their counts. */
};

/* Takes over the text. A single brace would begin a placeholder. */
static json_t *message_of(char *text) {
    char *doubled = xcalloc(strlen(text) + 1, 2), *end = doubled;
    for (const char *at = text; *at; at++)
        end = mempcpy(end, (char[]){*at, *at}, *at == '{' || *at == '}' ? 2 : 1);
    json_t *message = json_object();
    set_text(message, "text", doubled);
    free(doubled);
    free(text);
    return message;
}

/* Code hosts match paths against the checkout, in which the job runs. */
static json_t *file_of(const char *path) {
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

/* The text of the whole line, if the file is at hand; else its first column. */
static json_t *region_of(const char *path, json_int_t line) {
    size_t size;
    char *text = (char *)file_read(path, SOURCE_LIMIT, &size, NULL);
    const char *at = text;
    for (json_int_t number = 1; at && number < line; number++)
        if ((at = strchr(at, '\n')))
            at++;
    json_int_t first = 1 + (at ? (json_int_t)strspn(at, " \t") : 0), end = 1;
    for (; at && !strchr("\r\n", *at); at++)
        end += (*at & 0xc0) != 0x80; /* Characters, not bytes. */
    free(text);
    return json_pack("{sI sI sI sI}", "startLine", line, "startColumn", first, "endLine", line,
                     "endColumn", MAX(end, first + 1));
}

static json_t *location_of(const json_t *frame) {
    json_int_t line = number_of(frame, "line");
    json_t *place = file_of(text_of(frame, line > 0 ? "file" : "module"));
    if (line > 0)
        json_object_set_new(place, "region", region_of(text_of(frame, "file"), line));
    return json_pack("{so s[{ss}] so}", "physicalLocation", place, "logicalLocations", "name",
                     text_of(frame, "function"), "message",
                     message_of(xstrdup(text_of(frame, "function"))));
}

/* GitHub tells alerts apart by this alone. It leaves out the line, which edits would move. */
static json_t *fingerprint_of(struct run *run, const struct ci_suite *suite, const json_t *group) {
    const char *signature = text_of(group, "signature"), *calls = strstr(signature, " < ");
    calls = calls ? calls : signature;
    uint64_t seed = XXH64(suite->name, strlen(suite->name), 0);
    char *hash = xformat("%016llx", (unsigned long long)XXH64(calls, strlen(calls), seed));
    set_number(run->fingerprints, hash, number_of(run->fingerprints, hash) + 1);
    json_t *text = json_sprintf("%s:%d", hash, (int)number_of(run->fingerprints, hash));
    free(hash);
    return json_pack("{so ss}", "primaryLocationLineHash", text, "aflSpStack/v1", signature);
}

/* A stack is read from its innermost call, and a flow from its outermost. */
static void add_stack(json_t *result, const json_t *frames) {
    json_t *stack = json_array(), *flow = json_array();
    for (size_t i = 0; i < json_array_size(frames); i++) {
        json_t *step = json_pack("{so}", "location", location_of(json_array_get(frames, i)));
        json_array_append(stack, step);
        json_array_insert_new(flow, 0, step);
    }
    json_object_set_new(result, "locations",
                        json_pack("[O]", json_object_get(json_array_get(stack, 0), "location")));
    json_object_set_new(result, "stacks", json_pack("[{so}]", "frames", stack));
    json_object_set_new(result, "codeFlows",
                        json_pack("[{s[{so}]}]", "threadFlows", "locations", flow));
}

static void add_rule(struct run *run, const json_t *group) {
    const char *kind = text_of(group, "kind");
    if (json_object_get(run->rule_ids, kind))
        return;
    json_object_set_new(run->rule_ids, kind, json_true());
    json_array_append_new(
        run->rules,
        json_pack("{ss so s{ss} s{ss}}", "id", kind, "shortDescription", message_of(xstrdup(kind)),
                  "fullDescription", "text", class_meanings[group_class(group)], "help", "text",
                  "Fetch the job's folder triage/, which holds the input and the whole report, and "
                  "run the command in the message."));
}

static void add_result(struct run *run, const struct ci_suite *suite, const json_t *group) {
    const char *conversation = text_of(group, "conversation");
    json_t *result = json_pack(
        "{ss ss so so}", "ruleId", text_of(group, "kind"), "level",
        group_is_among(group, suite->summary->options->fail_on) ? "error" : "warning", "message",
        message_of(xformat("%s: %s\nTo reproduce it: %s%s%s", text_of(group, "title"),
                           text_of(group, "message"), text_of(group, "command"),
                           *conversation ? "\n\n" : "", conversation)),
        "partialFingerprints", fingerprint_of(run, suite, group));
    const json_t *frames = json_object_get(group, "frames");
    if (json_array_size(frames))
        add_stack(result, frames);
    else
        json_object_set_new(result, "locations",
                            json_pack("[{so}]", "physicalLocation", file_of(suite->program)));
    json_array_append_new(run->results, result);
    add_rule(run, group);
}

static void add_suite(struct run *run, const struct ci_suite *suite) {
    if (suite->verdict.ruling == RULING_DID_NOT_RUN)
        json_array_append_new(
            run->notifications,
            json_pack("{ss so}", "level", "error", "message",
                      message_of(xformat("%s: %s", suite->name, verdict_cause(&suite->verdict)))));
    for (size_t id = 0; suite->summary && id < json_array_size(suite->summary->groups); id++)
        if (group_is_open(json_array_get(suite->summary->groups, id)))
            add_result(run, suite, json_array_get(suite->summary->groups, id));
}

char *ci_sarif(const struct ci_job *job) {
    struct run run = {json_array(), json_array(), json_array(), json_object(), json_object()};
    for (size_t i = 0; i < job->count; i++)
        add_suite(&run, &job->suites[i]);
    json_t *invocation =
        json_pack("{sb so}", "executionSuccessful", !json_array_size(run.notifications),
                  "toolExecutionNotifications", run.notifications);
    json_t *log = json_pack("{ss ss s[{s{s{ss ss so}} s[o] ss so}]}", "$schema",
                            "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0",
                            "runs", "tool", "driver", "name", "afl-sp", "version", AFL_SP_VERSION,
                            "rules", run.rules, "invocations", invocation, "columnKind",
                            "unicodeCodePoints", "results", run.results);
    char *text = must(json_dumps(log, JSON_INDENT(1)));
    json_decref(log);
    json_decref(run.rule_ids);
    json_decref(run.fingerprints);
    return text;
}
