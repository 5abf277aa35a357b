#include "sp_report/triage/group.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/output/disk.h"
#include "sp_report/triage/reproduce.h"
#include "sp_report/triage/stack.h"

#include <string.h>

#define FRAMES_KEPT 32

bool group_is_open(const json_t *group) {
    return *text_of(group, "status") && !text_is(group, "status", "fixed") &&
           !text_is(group, "status", "unchecked");
}

enum finding_class group_class(const json_t *group) {
    return report_class(text_of(group, "kind"));
}

bool group_is_among(const json_t *group, unsigned classes) {
    return group_is_open(group) && classes & 1U << group_class(group);
}

unsigned groups_open_classes(const struct summary *summary) {
    unsigned classes = 0;
    size_t index;
    const json_t *group;
    json_array_foreach(summary->groups, index, group) {
        classes |= (unsigned)group_is_open(group) << group_class(group);
    }
    return classes;
}

/* Paths are made from the id and never read from the summary, which may have come
 * out of a shared cache. They are relative to the instance's folder. */
static char *group_path(const json_t *group, const char *name) {
    return xformat("triage/%03d/%s", (int)number_of(group, "id"), name);
}

static char *inputs_path(const struct summary *summary, const json_t *group, bool is_sequence) {
    const char *extension = is_sequence ? NULL : summary->options->output.extension;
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

static void write_report(struct summary *summary, json_t *group, const char *text) {
    char *path = group_path(group, "report.txt");
    make_group_dir(summary, group);
    disk_replace(summary->dir, path, text_bytes(text));
    set_text(group, "report", path);
    free(path);
    summary->changed = true;
}

void group_describe(struct summary *summary, json_t *group, const struct finding *finding,
                    const char *report) {
    set_text(group, "signature", finding->signature);
    set_text(group, "kind", finding->report.kind);
    set_text(group, "class", finding_class_names[group_class(group)]);
    set_text(group, "message", finding->report.message);
    set_number(group, "signal", finding->signal);
    json_object_set_new(group, "recoverable", json_boolean(finding->report.recoverable));
    describe_stack(group, &finding->report);
    write_report(summary, group, report);
}

static void set_command(const struct summary *summary, json_t *group, const char *name,
                        bool is_sequence) {
    const struct options *options = summary->options;
    char *path = xformat("%s/%s", summary->dir, name);
    struct reproduction how = {
        .path = path,
        .is_sequence = is_sequence,
        .recoverable = json_is_true(json_object_get(group, "recoverable")),
        .flaky = json_is_true(json_object_get(group, "flaky")),
        .silent = group_class(group) == CLASS_EXIT && !number_of(group, "signal"),
        .hang_ms = group_class(group) == CLASS_HANG ? options_hang_timeout_ms(options) : 0,
    };
    struct exec_config target = options->target;
    for (size_t i = 0; i < options->sanitizer_builds.count; i++)
        if (text_is(group, "sanitizer_build", options->sanitizer_builds.items[i]))
            target = options_sanitizer_target(options, i, &options->target);
    char *command = reproduce_command(&target, &how);
    set_text(group, "command", command);
    free(command);
    free(path);
}

void group_set_inputs(struct summary *summary, json_t *group, const struct bytes *inputs,
                      size_t count) {
    bool is_sequence = count > 1;
    char *name = inputs_path(summary, group, is_sequence);
    struct bytes packed = is_sequence ? sequence_pack(inputs, count) : (struct bytes){0};
    make_group_dir(summary, group);
    disk_replace(summary->dir, name, is_sequence ? packed : inputs[0]);
    free((void *)packed.data);
    if (*text_of(group, "conversation")) {
        char *path = group_path(group, "conversation.txt");
        disk_replace(summary->dir, path, text_bytes(text_of(group, "conversation")));
        free(path);
    }

    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += inputs[i].size;
    bool repeated = text_is(group, "kind", GROUP_REPEATED_KIND);
    set_text(group, "status", repeated ? "repeated" : is_sequence ? "sequence" : "confirmed");
    set_text(group, "input", name);
    set_number(group, "input_count", (json_int_t)count);
    set_number(group, "input_size", (json_int_t)size);
    json_object_del(group, "clean_runs");
    json_object_del(group, "doubt");
    set_command(summary, group, name, is_sequence);
    free(name);
    /* At once: after a kill, its id must not go to another group. */
    summary->changed = true;
    summary_save(summary);
}

/* Takes over `name`. */
static bool read_inputs(const struct summary *summary, char *name, bool is_sequence,
                        struct sequence *sequence) {
    char *path = xformat("%s/%s", summary->dir, name);
    bool whole = sequence_read(sequence, path, is_sequence);
    if (!whole)
        sequence_free(sequence);
    free(path);
    free(name);
    return whole;
}

bool group_read_inputs(const struct summary *summary, const json_t *group,
                       struct sequence *sequence) {
    bool is_sequence = number_of(group, "input_count") > 1;
    if (read_inputs(summary, inputs_path(summary, group, is_sequence), is_sequence, sequence)) {
        /* A cache that was cut short may leave a file that is there, but not the same. */
        if (is_sequence || (json_int_t)sequence->inputs->size == number_of(group, "input_size"))
            return true;
        sequence_free(sequence);
    }
    const char *shelf = group_class(group) == CLASS_HANG ? "hangs" : "crashes";
    return !is_sequence &&
           read_inputs(summary, xformat("%s/%s", shelf, basename(text_of(group, "first_crash"))),
                       false, sequence);
}

static char *read_report(const struct summary *summary, const json_t *group, const char *before) {
    char *name = group_path(group, "report.txt"), *path = xformat("%s/%s", summary->dir, name);
    size_t size;
    bool cut;
    char *text = (char *)file_read(path, REPORT_TEXT_LIMIT, &size, &cut);
    char *whole = xformat("%s%s%s", before, *before ? "\n" : "", text ? text : "");
    char *clean = escape_to_utf8(whole);
    free(whole);
    free(text);
    free(path);
    free(name);
    return clean;
}

char *group_report(const struct summary *summary, const json_t *group) {
    return read_report(summary, group, text_of(group, "conversation"));
}

static void copy_group(struct summary *summary, json_t *group, const struct summary *other,
                       json_t *theirs) {
    json_int_t id = number_of(group, "id"), crashes = number_of(group, "crashes");
    json_object_update(group, theirs);
    /* Its crashes are in the other instance's folder, and count there. */
    set_number(group, "id", id);
    set_number(group, "crashes", crashes);
    json_object_del(group, "first_crash");
    char *report = read_report(other, theirs, "");
    write_report(summary, group, report);
    free(report);
    struct sequence sequence = {0};
    if (group_read_inputs(other, theirs, &sequence))
        group_set_inputs(summary, group, sequence.inputs, sequence.count);
    sequence_free(&sequence);
}

void groups_merge(struct summary *summary, const struct summary *other) {
    size_t index;
    json_t *theirs;
    json_array_foreach(other->groups, index, theirs) {
        json_t *group =
            group_is_open(theirs) ? summary_group(summary, text_of(theirs, "signature")) : NULL;
        if (group && !group_is_open(group))
            copy_group(summary, group, other, theirs);
    }
}
