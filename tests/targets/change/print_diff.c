/* Prints what the diff reader makes of a file, as JSON. The line after a gap is negative. */
#include "sp_base/json.h"
#include "sp_engine/change/diff.h"

static json_t *describe(const struct file_version *version) {
    json_t *lines = json_array();
    for (size_t i = 0; i < version->line_count; i++) {
        json_int_t number = version->lines[i].number;
        json_array_append_new(lines, json_integer(version->lines[i].is_gap ? -number : number));
    }
    return json_pack("[oo]", version->path ? json_text(version->path) : json_null(), lines);
}

int main(int argc, char **argv) {
    char *error = NULL;
    const struct change *change = diff_load(argv[argc - 1], &error);
    if (!change) {
        puts(error);
        return 1;
    }
    json_t *files = json_array();
    for (size_t i = 0; i < change->file_count; i++)
        json_array_append_new(files, json_pack("[oo]", describe(&change->files[i].before),
                                               describe(&change->files[i].after)));
    return json_dumpf(files, stdout, 0);
}
