#include "sp_report/coverage/lcov.h"

#include "sp_base/json.h"

#include <string.h>

/* Readers end a name at a comma, and take two functions of one name for one. So commas become
 * semicolons, and an overload after the first gets its line. */
static struct names name_functions(const struct covered_file *file) {
    struct names names = {0};
    json_t *taken = must(json_object());
    for (size_t i = 0; i < file->function_count; i++) {
        const struct covered_function *function = &file->functions[i];
        char *name = json_object_get(taken, function->name)
                         ? xformat("%s@%u", function->name, function->line)
                         : xstrdup(function->name);
        json_object_set_new_nocheck(taken, function->name, json_true());
        for (char *at = name; (at = strchr(at, ','));)
            *at = ';';
        names_add(&names, name);
    }
    json_decref(taken);
    return names;
}

static void put_functions(FILE *out, const struct covered_file *file) {
    struct names names = name_functions(file);
    size_t run = 0;
    for (size_t i = 0; i < names.count; i++)
        fprintf(out, "FN:%u,%s\n", file->functions[i].line, names.items[i]);
    for (size_t i = 0; i < names.count; i++) {
        fprintf(out, "FNDA:%u,%s\n", file->functions[i].inputs, names.items[i]);
        run += file->functions[i].inputs > 0;
    }
    fprintf(out, "FNF:%zu\nFNH:%zu\n", names.count, run);
    names_free(&names);
}

void lcov_write(FILE *out, const struct survey *survey) {
    for (size_t i = 0; i < survey->file_count; i++) {
        const struct covered_file *file = &survey->files[i];
        if (!file->line_count)
            continue;
        fprintf(out, "TN:\nSF:%s\n", file->path);
        put_functions(out, file);
        for (size_t k = 0; k < file->line_count; k++)
            fprintf(out, "DA:%u,%u\n", file->lines[k].number, file->lines[k].inputs);
        fprintf(out, "LF:%zu\nLH:%zu\nend_of_record\n", file->line_count, file->lines_run);
    }
}
