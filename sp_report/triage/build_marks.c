#include "sp_report/triage/build_marks.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/exec/program.h"

#include <string.h>

static const char *const sanitizer_marks[] = {"__asan_init", "__msan_init", "__tsan_init",
                                              "UBSAN_OPTIONS", "LSAN_OPTIONS"};

/* The program may move, so only its name counts. Its arguments may choose the harness. */
static json_t *command_of(const struct exec_config *target) {
    json_t *words = json_array();
    for (char *const *word = target->argv; *word; word++) {
        char *clean = escape_to_utf8(word == target->argv ? basename(*word) : *word);
        json_array_append_new(words, json_string(clean));
        free(clean);
    }
    return words;
}

/* Two harnesses may have one name, but then they come from two source files. */
static const char *entry_source(const json_t *group) {
    const json_t *frames = json_object_get(group, "frames");
    const json_t *outermost = json_array_get(frames, json_array_size(frames) - 1);
    return text_is(outermost, "function", "LLVMFuzzerTestOneInput")
               ? basename(text_of(outermost, "file"))
               : "";
}

void build_marks_record(json_t *group, const struct exec_config *target, bool by_sanitizer) {
    char *path = program_locate(target->argv[0]);
    json_t *sanitizers = json_array();
    for (size_t i = 0; by_sanitizer && i < ARRAY_LEN(sanitizer_marks); i++)
        if (program_mentions(path, sanitizer_marks[i]))
            json_array_append_new(sanitizers, json_string(sanitizer_marks[i]));
    const char *source = entry_source(group);
    json_object_set_new(group, "build",
                        json_pack("{so ss so}", "command", command_of(target), "source",
                                  program_mentions(path, source) ? source : "", "sanitizers",
                                  sanitizers));
    free(path);
}

const char *build_marks_differ(const json_t *group, const struct exec_config *target,
                               const struct exec_info *info) {
    const json_t *build = json_object_get(group, "build"), *mark;
    char *path = program_locate(target->argv[0]);
    json_t *command = command_of(target);
    const char *difference = NULL;
    size_t index;
    json_array_foreach(json_object_get(build, "sanitizers"), index, mark) {
        if (json_is_string(mark) && !program_mentions(path, json_string_value(mark)))
            difference = "this build lacks the sanitizer that found it";
    }
    if (group_class(group) == CLASS_LEAK && info->leak_checks != LEAK_CHECKS_ON)
        difference = "this job does not look for leaks";
    if (build && !json_equal(command, json_object_get(build, "command")))
        difference = "it was found with another command";
    if (*text_of(build, "source") && !program_mentions(path, text_of(build, "source")))
        difference = "it was found in another harness";
    json_decref(command);
    free(path);
    return difference;
}
