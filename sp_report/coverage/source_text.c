#include "sp_report/coverage/source_text.h"

#include "sp_base/alloc.h"
#include "sp_base/text_file.h"

#include <string.h>
#include <strings.h>

#define SOURCE_LIMIT (32 << 20)

static bool is_named_like_source(const char *path) {
    static const char *const endings[] = {
        "c",   "cc",  "cpp", "cxx", "c++", "cppm", "h",  "hh", "hpp", "hxx", "h++", "inc",
        "inl", "ipp", "tcc", "tpp", "def", "y",    "yy", "l",  "ll",  "rl",  "re",  "gperf"};
    const char *dot = strrchr(basename(path), '.');
    for (size_t i = 0; dot && i < ARRAY_LEN(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0)
            return true;
    return false;
}

/* Returns a path without links, or NULL. An end shorter than the short path could be another
 * file's. */
static char *locate(const struct covered_file *file, const char *dir) {
    if (!dir)
        return realpath(file->path, NULL);
    char *found = NULL;
    for (const char *end = file->path; !found && end && strlen(end) >= strlen(file->short_path);
         end = strchr(end, '/'), end += end != NULL) {
        if (strstr(end, "../"))
            continue;
        char *path = xformat("%s/%s", dir, end);
        found = realpath(path, NULL);
        free(path);
    }
    return found;
}

/* An edit moves lines, and then some that held code are blank or gone. A generator's #line
 * directives can be a little out, so one in a hundred is forgiven. */
static bool fits(const struct source_text *source, const struct covered_file *file) {
    size_t blank = 0;
    for (size_t i = 0; i < file->line_count; i++) {
        if (file->lines[i].number - 1 >= source->line_count)
            return false;
        const char *line = source->lines[file->lines[i].number - 1];
        blank += !line[strspn(line, " \t")];
    }
    return file->line_count && blank <= file->line_count / 100;
}

static const char *read_lines(struct source_text *source, const char *path) {
    if (!path)
        return "The source was not found. If it has moved, name its folder with --source.";
    if (!is_named_like_source(path))
        return "The source is not shown, as its name does not end like that of a C or C++ file.";
    char *error = NULL;
    source->text = text_file_read(path, SOURCE_LIMIT, &error);
    free(error);
    if (!source->text)
        return "The source is not shown, as it is not a readable text file of at most 32 MiB.";
    source->size = strlen(source->text);
    size_t capacity = 0;
    for (char *cursor = source->text, *line; (line = text_next_line(&cursor));) {
        source->lines = grow(source->lines, &capacity, source->line_count + 1, sizeof line);
        source->lines[source->line_count++] = line;
    }
    return NULL;
}

struct source_text source_text_read(const struct covered_file *file, const char *dir) {
    struct source_text source = {0};
    char *path = locate(file, dir);
    const char *problem = read_lines(&source, path);
    free(path);
    if (!problem && !fits(&source, file))
        problem =
            "The source has changed since the build. Name a copy of the old one with --source.";
    if (!problem)
        return source;
    source_text_free(&source);
    return (struct source_text){.problem = problem};
}

void source_text_free(struct source_text *source) {
    free(source->lines);
    free(source->text);
}
