#include "llvm_mode/wrapper/lists.h"

#include "llvm_mode/wrapper/words.h"
#include "sp_base/alloc.h"
#include "sp_base/text_file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const char *const allow_names[] = {"AFL_LLVM_ALLOWLIST",
                                          "AFL_LLVM_INSTRUMENT_FILE",
                                          "AFL_LLVM_WHITELIST",
                                          "AFL_GCC_ALLOWLIST",
                                          "AFL_GCC_INSTRUMENT_FILE",
                                          "AFL_GCC_WHITELIST",
                                          NULL};
static const char *const deny_names[] = {"AFL_LLVM_DENYLIST", "AFL_LLVM_BLOCKLIST",
                                         "AFL_GCC_DENYLIST", "AFL_GCC_BLOCKLIST", NULL};

/* Drops the comment and all white space, with the no-break and zero-width
 * spaces that come with text pasted from a web page. */
static void squeeze(char *line) {
    char *out = line;
    for (const char *at = line, *rest; *at && *at != '#';) {
        if ((rest = after(at, "\xc2\xa0")) || (rest = after(at, "\xe2\x80\x8b")))
            at = rest;
        else if (isspace((unsigned char)*at))
            at++;
        else
            *out++ = *at++;
    }
    *out = 0;
}

/* Two together belong to a C++ name. */
static bool has_lone_colon(const char *text) {
    for (; (text = strchr(text, ':')); text += 2)
        if (text[1] != ':')
            return true;
    return false;
}

/* Returns what is wrong with the entry, or NULL once it is written. */
static const char *put_entry(FILE *out, char *entry) {
    bool file = strpbrk(entry, "/.");
    const char *pattern = entry, *rest;
    if ((rest = after(entry, "src:")) || (rest = after(entry, "source:"))) {
        file = true;
        pattern = rest;
    } else if ((rest = after(entry, "fun:")) || (rest = after(entry, "function:"))) {
        file = false;
        pattern = rest;
    }
    if (!*pattern)
        return "has no pattern after its prefix";
    if (has_lone_colon(pattern))
        return "has an unknown prefix; use src: or fun:";
    if (strchr("\"'", *pattern))
        return "is in quotes; remove them";
    fprintf(out, "%s:%s\n", file ? "src" : "fun", pattern);
    return NULL;
}

char *list_clean(char *text, char **error) {
    char *clean;
    size_t size, number = 0;
    FILE *out = must(open_memstream(&clean, &size));
    const char *fault = NULL;
    for (char *line; !fault && (line = text_next_line(&text));) {
        number++;
        squeeze(line);
        if (*line && (fault = put_entry(out, line)))
            *error = xformat("line %zu: '%.200s' %s", number, line, fault);
    }
    fclose(out);
    if (!fault)
        return must(clean);
    free(clean);
    return NULL;
}

static const char *first_set(const char *const *names) {
    while (*names && !setting(*names))
        names++;
    return *names;
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

bool lists_know(const char *variable) {
    return is_among(variable, allow_names) || is_among(variable, deny_names);
}

/* LLVM parses these. Decoding them first spares it byte order marks and UTF-16. */
static void export_clangs_lists(const struct words *paths, const char *variable) {
    unsetenv(variable);
    if (!paths->count)
        return;
    char *all;
    size_t size;
    FILE *out = must(open_memstream(&all, &size));
    for (size_t i = 0; i < paths->count; i++) {
        char *error;
        char *text = text_file_read(paths->items[i], LIST_SIZE_LIMIT, &error);
        if (!text)
            refuse("cannot use the coverage list '%s': %s.", paths->items[i], error);
        char *rest = text;
        /* A section does not reach into the next file. */
        fputs(i ? "[*]\n" : "", out);
        for (char *line; (line = text_next_line(&rest));)
            fprintf(out, "%s\n", line);
        free(text);
    }
    fclose(out);
    setenv(variable, share_text(must(all)), 1);
    free(all);
}

void lists_export(const struct request *request) {
    export_clangs_lists(&request->coverage_allowed, "AFL_SP_INTERNAL_COVERAGE_ALLOW");
    export_clangs_lists(&request->coverage_ignored, "AFL_SP_INTERNAL_COVERAGE_IGNORE");
    const char *allow = first_set(allow_names), *deny = first_set(deny_names);
    unsetenv("AFL_SP_INTERNAL_ALLOW");
    unsetenv("AFL_SP_INTERNAL_DENY");
    if (allow && deny)
        refuse("both %s and %s are set.\n  Use an allow list or a deny list, not both.", allow,
               deny);
    const char *name = allow ? allow : deny;
    if (!name)
        return;
    const char *path = setting(name);
    char *error;
    char *text = text_file_read(path, LIST_SIZE_LIMIT, &error);
    char *clean = text ? list_clean(text, &error) : NULL;
    if (!clean)
        refuse("cannot use the list '%s' (%s): %s.%s", path, name, error,
               text || *path == '/' ? "" : "\n  Builds change folder, so give an absolute path.");
    /* As in AFL++, a list without entries is no list. */
    if (*clean)
        setenv(allow ? "AFL_SP_INTERNAL_ALLOW" : "AFL_SP_INTERNAL_DENY", share_text(clean), 1);
    free(text);
    free(clean);
}
