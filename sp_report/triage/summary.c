#include "sp_report/triage/summary.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"
#include "sp_report/triage/reproduce.h"
#include "sp_report/triage/stack.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FRAMES_KEPT 32

const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

void set_text(json_t *object, const char *key, const char *text) {
    char *clean = escape_to_utf8(text);
    json_object_set_new(object, key, json_string(clean));
    free(clean);
}

void set_number(json_t *object, const char *key, json_int_t number) {
    json_object_set_new(object, key, json_integer(number));
}

static bool is_count(const json_t *object, const char *key) {
    return number_of(object, key) >= 0 && number_of(object, key) <= INT32_MAX;
}

json_t *summary_parse(struct bytes text) {
    json_t *root = json_loadb((const char *)text.data, text.size, 0, NULL);
    json_t *groups = json_object_get(root, "groups");
    bool sound = number_of(root, "format") == SUMMARY_FORMAT && json_is_array(groups) &&
                 json_is_object(json_object_get(root, "crashes"));
    for (size_t i = 0; sound && i < json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        sound = json_is_object(group) && number_of(group, "id") == (json_int_t)i &&
                is_count(group, "crashes") && is_count(group, "attempts");
    }
    if (sound)
        return root;
    json_decref(root);
    return NULL;
}

static json_t *read_earlier(const char *dir) {
    char *path = xformat("%s/triage/summary.json", dir);
    size_t size;
    uint8_t *text = file_read(path, SUMMARY_LIMIT, &size, NULL);
    bool absent = !text && errno == ENOENT;
    json_t *root = text ? summary_parse((struct bytes){text, size}) : NULL;
    if (!root && !absent) {
        char *aside = xformat("triage.%lld.%d", (long long)time(NULL), getpid());
        note("'%s' is damaged, above 64 MiB or of a later version. Its folder is now '%s', and "
             "the crashes will be examined again.",
             path, aside);
        disk_move(dir, "triage", dir, aside);
        free(aside);
    }
    free(text);
    free(path);
    return root;
}

void summary_open(struct summary *summary, char *dir, const char *extension,
                  const struct exec_config *target) {
    json_t *root = read_earlier(dir);
    if (!root)
        root = must(json_pack("{si s[] s{}}", "format", SUMMARY_FORMAT, "groups", "crashes"));
    *summary = (struct summary){.root = root,
                                .groups = json_object_get(root, "groups"),
                                .crashes = json_object_get(root, "crashes"),
                                .dir = dir,
                                .extension = extension,
                                .target = target};
}

void summary_write(const struct summary *summary, const char *name, const char *text) {
    char *path = xformat("triage/%s", name);
    disk_make_dir(summary->dir, "triage");
    disk_replace(summary->dir, path, text_bytes(text));
    free(path);
}

void summary_save(struct summary *summary) {
    if (!summary->changed)
        return;
    char *text = must(json_dumps(summary->root, JSON_INDENT(1)));
    summary_write(summary, "summary.json", text);
    free(text);
    summary->changed = false;
}

void summary_close(struct summary *summary) {
    summary_save(summary);
    json_decref(summary->root);
    free(summary->dir);
}

json_t *summary_group(struct summary *summary, const char *signature) {
    char *clean = escape_to_utf8(signature);
    size_t id = 0, count = json_array_size(summary->groups);
    while (id < count &&
           strcmp(text_of(json_array_get(summary->groups, id), "signature"), clean) != 0)
        id++;
    if (id == count && count < GROUP_LIMIT)
        json_array_append_new(summary->groups, json_pack("{si ss si}", "id", (int)id, "signature",
                                                         clean, "crashes", 0));
    free(clean);
    return json_array_get(summary->groups, id);
}

bool group_is_live(const json_t *group) {
    const char *status = text_of(group, "status");
    return *status && strcmp(status, "fixed") != 0;
}

/* Paths are made from the id and never read from the summary, which may have come
 * out of a shared cache. They are relative to the instance's folder. */
static char *group_path(const json_t *group, const char *name) {
    return xformat("triage/%03d/%s", (int)number_of(group, "id"), name);
}

static char *inputs_path(const struct summary *summary, const json_t *group, bool is_sequence) {
    const char *extension = is_sequence ? NULL : summary->extension;
    char *name = xformat("%s%s%s", is_sequence ? "sequence" : "input", extension ? "." : "",
                         extension ? extension : "");
    char *path = group_path(group, name);
    free(name);
    return path;
}

static void make_group_dir(const struct summary *summary, const json_t *group) {
    char *dir = group_path(group, "");
    disk_make_dir(summary->dir, dir);
    free(dir);
}

static void describe_stack(json_t *group, const struct report *report) {
    struct stack stack;
    stack_of_user(report, &stack);
    json_t *frames = json_array();
    for (const struct call *call = stack.calls; call < stack.calls + MIN(stack.count, FRAMES_KEPT);
         call++) {
        json_t *frame = json_object();
        set_text(frame, "function", call->place->function);
        set_text(frame, "file", call->place->line ? call->place->file : "");
        set_number(frame, "line", call->place->line);
        set_text(frame, "module", call->frame->module);
        set_number(frame, "offset", (json_int_t)call->frame->offset);
        json_array_append_new(frames, frame);
    }
    json_object_set_new(group, "frames", frames);
    char *title = stack_title(report);
    set_text(group, "title", title);
    free(title);
}

void group_describe(struct summary *summary, json_t *group, struct examiner *examiner) {
    const struct finding *finding = examiner_finding(examiner);
    set_text(group, "signature", finding->signature);
    set_text(group, "kind", finding->report.kind);
    set_text(group, "message", finding->report.message);
    set_number(group, "signal", finding->signal);
    json_object_set_new(group, "recoverable", json_boolean(finding->report.recoverable));
    describe_stack(group, &finding->report);

    char *text = examiner_explain(examiner), *path = group_path(group, "report.txt");
    make_group_dir(summary, group);
    disk_replace(summary->dir, path, text_bytes(text));
    set_text(group, "report", path);
    free(path);
    free(text);
    summary->changed = true;
}

void group_set_inputs(struct summary *summary, json_t *group, const struct bytes *inputs,
                      size_t count) {
    bool is_sequence = count > 1;
    char *name = inputs_path(summary, group, is_sequence);
    struct bytes packed = is_sequence ? sequence_pack(inputs, count) : (struct bytes){0};
    make_group_dir(summary, group);
    disk_replace(summary->dir, name, is_sequence ? packed : inputs[0]);
    free((void *)packed.data);

    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += inputs[i].size;
    char *path = xformat("%s/%s", summary->dir, name);
    char *command = reproduce_command(summary->target, path, is_sequence,
                                      json_is_true(json_object_get(group, "recoverable")));
    set_text(group, "status", is_sequence ? "sequence" : "confirmed");
    set_text(group, "input", name);
    set_number(group, "input_count", (json_int_t)count);
    set_number(group, "input_size", (json_int_t)size);
    set_text(group, "command", command);
    free(command);
    free(path);
    free(name);
    /* At once: after a kill, its id must not go to another group. */
    summary->changed = true;
    summary_save(summary);
}

bool group_read_inputs(const struct summary *summary, const json_t *group,
                       struct sequence *sequence) {
    bool is_sequence = number_of(group, "input_count") > 1;
    char *name = inputs_path(summary, group, is_sequence);
    char *path = xformat("%s/%s", summary->dir, name);
    bool whole = sequence_read(sequence, path, is_sequence);
    free(path);
    free(name);
    return whole;
}

char *group_report(const struct summary *summary, const json_t *group) {
    char *name = group_path(group, "report.txt"), *path = xformat("%s/%s", summary->dir, name);
    size_t size;
    bool cut;
    char *text = (char *)file_read(path, REPORT_TEXT_LIMIT, &size, &cut);
    char *clean = escape_to_utf8(text ? text : "");
    free(text);
    free(path);
    free(name);
    return clean;
}
