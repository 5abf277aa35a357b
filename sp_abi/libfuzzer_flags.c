#include "sp_abi/libfuzzer_flags.h"

#include <stdlib.h>
#include <string.h>

#define NUMBER_DEFAULT(name, fallback, help) .name = (fallback),
#define TEXT_DEFAULT(name, help)
static const struct sp_flags defaults = {SP_FOR_EACH_FLAG(NUMBER_DEFAULT, TEXT_DEFAULT)};

#define NUMBER_ROW(name, fallback, help)                                                           \
    {#name "=", #fallback, help, offsetof(struct sp_flags, name)},
#define TEXT_ROW(name, help) {#name "=", NULL, help, offsetof(struct sp_flags, name)},
static const struct flag {
    const char *name, *fallback, *help; /* Only a number has a fallback. */
    size_t offset;
} table[] = {SP_FOR_EACH_FLAG(NUMBER_ROW, TEXT_ROW){0}};

enum sp_flag_fate sp_flags_take(struct sp_flags *flags, const char *setting) {
    const struct flag *flag = table;
    while (flag->name && strncmp(setting, flag->name, strlen(flag->name)) != 0)
        flag++;
    if (!flag->name)
        return SP_FLAG_UNKNOWN;
    const char *value = setting + strlen(flag->name);
    void *field = (char *)flags + flag->offset;
    if (!flag->fallback) {
        *(const char **)field = *value ? value : NULL;
        return SP_FLAG_TAKEN;
    }
    char *end;
    int64_t number = strtoll(value, &end, 10);
    if (end == value || *end)
        return SP_FLAG_MALFORMED;
    *(int64_t *)field = number;
    return SP_FLAG_TAKEN;
}

bool sp_command_line_read(struct sp_command_line *line, int count, char **words) {
    size_t room = count > 0 ? (size_t)count + 1 : 1;
    char **lists = calloc(2 * room, sizeof *lists);
    if (!lists)
        return false;
    *line = (struct sp_command_line){defaults, lists, lists + room, 0, NULL};
    char **unknown = line->unknown;
    for (int i = 0; i < count && words[i] && !line->flags.ignore_remaining_args; i++) {
        char *word = words[i];
        if (word[0] != '-' || !word[1]) {
            line->paths[line->path_count++] = word;
        } else if (word[1] != '-') { /* libFuzzer leaves those with two dashes to the harness. */
            enum sp_flag_fate fate = sp_flags_take(&line->flags, word + 1);
            if (fate == SP_FLAG_UNKNOWN)
                *unknown++ = word;
            else if (fate == SP_FLAG_MALFORMED && !line->malformed)
                line->malformed = word;
        }
    }
    line->flags.merge |= line->flags.set_cover_merge;
    return true;
}

void sp_command_line_free(struct sp_command_line *line) {
    free(line->paths);
}

void sp_flags_list(FILE *out) {
    for (const struct flag *flag = table; flag->name; flag++)
        fprintf(out, "  -%s%-*s %s\n", flag->name, 24 - (int)strlen(flag->name),
                flag->fallback ? flag->fallback : "PATH", flag->help);
}
