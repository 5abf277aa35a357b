#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/triage/summary.h"

#define SHOWN_FRAMES 4

static const char *describe_stack(struct findings *findings, const json_t *frames) {
    char *text = xstrdup("");
    for (size_t i = 0; i < MIN(json_array_size(frames), SHOWN_FRAMES); i++) {
        const json_t *frame = json_array_get(frames, i);
        char *before = text;
        char *place = *text_of(frame, "file") ? xformat("%s:%.0f", basename(text_of(frame, "file")),
                                                        member_amount(frame, "line"))
                                              : xstrdup(basename(text_of(frame, "module")));
        text = xformat("%s%s%s (%s)", before, i ? " < " : "", text_of(frame, "function"), place);
        free(before);
        free(place);
    }
    return own_line(findings, text);
}

/* Instances that met the same bug give it the same signature. */
const char *read_crash_groups(struct findings *findings, struct instance *instance, const char *dir,
                              struct bytes content) {
    (void)instance;
    json_t *root = summary_parse(content);
    if (!root)
        return "it is damaged, or of a later version of afl-sp";
    size_t index;
    const json_t *item;
    json_array_foreach(json_object_get(root, "groups"), index, item) {
        const char *signature = text_of(item, "signature");
        struct crash_group *group = register_find(&findings->crash_groups, signature);
        if (!group) {
            group = register_add(&findings->crash_groups, signature, xcalloc(1, sizeof *group));
            *group = (struct crash_group){
                .title = member_line(findings, item, "title"),
                .status = member_line(findings, item, "status"),
                .feedback = member_line(findings, item, "feedback"),
                .command = member_line(findings, item, "command"),
                .input = own_line(findings, xformat("%s/%s", dir, text_of(item, "input"))),
                .stack = describe_stack(findings, json_object_get(item, "frames")),
                .conversation = register_add(&findings->owned, NULL,
                                             escape_to_utf8(text_of(item, "conversation"))),
            };
        }
        group->crashes += member_amount(item, "crashes");
    }
    json_decref(root);
    return NULL;
}
