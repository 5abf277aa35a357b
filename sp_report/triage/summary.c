#include "sp_report/triage/summary.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"

#include <errno.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *text_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t number_of(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(text_of(object, key), text) == 0;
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
                is_count(group, "crashes") && is_count(group, "attempts") &&
                is_count(group, "clean_runs");
    }
    if (sound)
        return root;
    json_decref(root);
    return NULL;
}

static json_t *read_earlier(const char *dir, char **set_aside) {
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
        *set_aside = xformat("%s/%s", dir, aside);
        free(aside);
    }
    free(text);
    free(path);
    return root;
}

char *summary_dir(const char *top, const char *id) {
    return xformat("%s%s%s", top, id ? "/" : "", id ? id : "");
}

void summary_open(struct summary *summary, char *dir, const struct options *options) {
    char *set_aside = NULL;
    json_t *root = read_earlier(dir, &set_aside);
    if (!root)
        root = must(json_pack("{si s[] s{}}", "format", SUMMARY_FORMAT, "groups", "crashes"));
    *summary = (struct summary){.root = root,
                                .groups = json_object_get(root, "groups"),
                                .crashes = json_object_get(root, "crashes"),
                                .dir = dir,
                                .set_aside = set_aside,
                                .options = options};
}

void summary_write(const char *dir, const char *name, const char *text) {
    char *path = xformat("triage/%s", name);
    disk_make_dir(dir, "triage");
    disk_replace(dir, path, text_bytes(text));
    free(path);
}

void summary_save(struct summary *summary) {
    if (!summary->changed)
        return;
    char *text = must(json_dumps(summary->root, JSON_INDENT(1)));
    summary_write(summary->dir, "summary.json", text);
    free(text);
    summary->changed = false;
}

void summary_close(struct summary *summary) {
    summary_save(summary);
    json_decref(summary->root);
    free(summary->dir);
    free(summary->set_aside);
}

json_t *summary_record(struct summary *summary, bool is_hang, const char *path) {
    const char *shelf = is_hang ? "hangs" : "crashes";
    if (!json_is_object(json_object_get(summary->root, shelf)))
        json_object_set_new(summary->root, shelf, json_object());
    char *name = escape_to_utf8(basename(path));
    json_t *records = json_object_get(summary->root, shelf),
           *record = json_object_get(records, name);
    if (!json_is_object(record)) {
        record = json_pack("{ss}", "status", "waiting");
        json_object_set_new(records, name, record);
        summary->changed = true;
    }
    free(name);
    return record;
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
