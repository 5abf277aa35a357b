#include "sp_engine/change/diff_names.h"

#include "sp_base/alloc.h"

#include <fnmatch.h>
#include <string.h>

#define DATE_PATTERN " [12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9] [0-2][0-9]:*"

bool diff_name_cut_date(char *written) {
    char *end = strchr(written, '\t');
    bool has_tab = end;
    /* In a diff that was pasted, the tab has become spaces. */
    if (!has_tab)
        for (end = written; *end && fnmatch(DATE_PATTERN, end, 0) != 0;)
            end++;
    bool is_epoch = strstr(end, "1970-01-01 ") || strstr(end, "1969-12-31 ");
    while (!has_tab && end > written && end[-1] == ' ')
        end--;
    *end = 0;
    return is_epoch;
}

/* Moves `*at` past what follows a backslash. Returns 0 if that is no escape. */
static char read_escape(const char **at) {
    static const char letters[] = "abfnrtv\\\"", meanings[] = "\a\b\f\n\r\t\v\\\"";
    const char *text = *at, *letter = *text ? strchr(letters, *text) : NULL;
    if (letter) {
        ++*at;
        return meanings[letter - letters];
    }
    unsigned value = 0;
    for (; *at < text + 3 && **at >= '0' && **at <= '7'; ++*at)
        value = value * 8 + (unsigned)(**at - '0');
    return (char)value;
}

char *diff_name_unquote(const char *written) {
    if (*written != '"')
        return *written ? xstrdup(written) : NULL;
    char *name = xcalloc(strlen(written), 1), *out = name;
    for (const char *at = written + 1; *at;) {
        char byte = *at++;
        if (byte == '"' && *name)
            return name;
        if (byte == '"' || (byte == '\\' && !(byte = read_escape(&at))))
            break;
        *out++ = byte;
    }
    free(name);
    return NULL;
}

/* The length of the whole folders and file name that both names end in. */
static size_t shared_length(const struct section *section) {
    const char *one = section->name[SIDE_BEFORE], *other = section->name[SIDE_AFTER];
    if (!one || !other)
        return 0;
    size_t i = strlen(one), j = strlen(other), shared = 0;
    for (size_t length = 1; i && j && one[i - 1] == other[j - 1]; length++) {
        i--;
        j--;
        if ((!i || one[i - 1] == '/') && (!j || other[j - 1] == '/'))
            shared = length;
    }
    return shared;
}

static void drop_start(char *name, size_t length) {
    memmove(name, name + length, strlen(name + length) + 1);
}

/* A section with one name, or with two that have nothing in common, does not show its prefixes.
 * It is taken to have those of the first section that does, or else git's. */
static void find_usual_prefixes(const struct sections *sections, char *prefixes[SIDES]) {
    for (size_t i = 0; i < sections->count; i++) {
        const struct section *section = &sections->items[i];
        size_t shared = section->has_bare_names ? 0 : shared_length(section);
        if (!shared)
            continue;
        for (int side = 0; side < SIDES; side++)
            prefixes[side] =
                must(strndup(section->name[side], strlen(section->name[side]) - shared));
        return;
    }
    prefixes[SIDE_BEFORE] = xstrdup("a/");
    prefixes[SIDE_AFTER] = xstrdup("b/");
}

void sections_drop_prefixes(struct sections *sections) {
    char *usual[SIDES];
    find_usual_prefixes(sections, usual);
    for (size_t i = 0; i < sections->count; i++) {
        struct section *section = &sections->items[i];
        size_t shared = shared_length(section);
        for (int side = 0; side < SIDES; side++) {
            char *name = section->name[side];
            size_t length = strlen(usual[side]);
            if (section->is_absent[side]) {
                free(name);
                section->name[side] = NULL;
            } else if (section->has_bare_names) {
                continue;
            } else if (shared) {
                drop_start(name, strlen(name) - shared);
            } else if (strncmp(name, usual[side], length) == 0 && name[length]) {
                drop_start(name, length);
            }
        }
    }
    free(usual[SIDE_BEFORE]);
    free(usual[SIDE_AFTER]);
}
