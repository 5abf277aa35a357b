#include "sp_engine/source/hunks.h"

#include "sp_base/alloc.h"

#include <sys/stat.h>
#include <unistd.h>

#define LINES_BETWEEN 3 /* So many unchanged lines do not end a hunk. */

/* The lines with code of one file of the build. */
struct file_code {
    struct line_of_code {
        uint32_t number, line;
        uint32_t routine_start; /* The number of the line at which its function begins. */
    } * lines;                  /* Ascending. */
    size_t count;
};

static const char *without_dots(const char *path) {
    while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

/* How well a diff's path names a file of the build; 0 for not at all. Whole folders must agree from
 * the end, until one of the two runs out. A build that knows only a file's bare name could mean
 * that of any folder. */
static size_t path_agreement(const char *in_diff, const char *in_build) {
    const char *a = without_dots(in_diff), *b = without_dots(in_build);
    const char *shorter = strlen(a) <= strlen(b) ? a : b, *longer = shorter == a ? b : a;
    size_t size = strlen(shorter), rest = strlen(longer) - size;
    bool is_end = strcmp(longer + rest, shorter) == 0 &&
                  (!rest || longer[rest - 1] == '/' || shorter[0] == '/');
    return is_end && (shorter == a || strchr(b, '/')) ? size : 0;
}

/* Whether both are in the current folder's tree, as two files. Outside it, the build may have a
 * copy of the source. */
static bool are_namesakes(const char *in_diff, const char *in_build, const char *folder) {
    struct stat one, other;
    size_t size = strlen(folder);
    return (in_build[0] != '/' ||
            (strncmp(in_build, folder, size) == 0 && in_build[size] == '/')) &&
           stat(in_diff, &one) == 0 && stat(in_build, &other) == 0 &&
           (one.st_dev != other.st_dev || one.st_ino != other.st_ino);
}

/* The number of folders at the start that two absolute paths have in common. */
static size_t folders_shared(const char *a, const char *b) {
    size_t count = 0;
    for (; *a && *a == *b; a++, b++)
        count += *a == '/';
    return count;
}

/* Where several files agree, as lib/util.c and vendor/lib/util.c do with lib/util.c, the diff's is
 * the one nearest to the current folder, and then the one with the shortest path. */
static uint32_t find_file(const struct graph *graph, const char *path) {
    char *folder = getcwd(NULL, 0), *here = xformat("%s/%s", folder ? folder : "", path);
    uint32_t best = NO_NODE;
    size_t best_marks[3] = {0};
    for (uint32_t i = 0; i < graph->files.count; i++) {
        const char *candidate = graph->files.items[i];
        size_t marks[3] = {path_agreement(path, candidate), folders_shared(here, candidate),
                           SIZE_MAX - strlen(candidate)},
               at = 0;
        while (at < 2 && marks[at] == best_marks[at])
            at++;
        if (marks[0] && marks[at] > best_marks[at] &&
            !(folder && are_namesakes(path, candidate, folder))) {
            best = i;
            memcpy(best_marks, marks, sizeof marks);
        }
    }
    free(here);
    free(folder);
    return best;
}

/* Finds the code of any file quickly, however many a diff has. */
struct code_index {
    const struct graph *graph;
    struct arcs lines_of_file;
    uint32_t *routine_starts; /* By line. A lambda lies within its function, which begins first. */
};

static struct code_index index_code(const struct graph *graph) {
    struct arc_list list = {0};
    uint32_t *starts = xcalloc(graph->lines.count, sizeof *starts);
    for (uint32_t line = 0; line < graph->lines.count; line++) {
        arc_list_add(&list, graph->lines.items[line].file, line);
        starts[line] = graph->lines.items[line].number;
    }
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        FOR_EACH_LINE (line, graph, block)
            if (routine_of(graph, block)->place.file == graph->lines.items[*line].file)
                starts[*line] = MIN(starts[*line], routine_of(graph, block)->place.number);
    return (struct code_index){graph, arcs_from_list(&list, graph->files.count), starts};
}

static void free_index(struct code_index *index) {
    arcs_free(&index->lines_of_file);
    free(index->routine_starts);
}

static int by_line_number(const void *left, const void *right) {
    return ORDER(((const struct line_of_code *)left)->number,
                 ((const struct line_of_code *)right)->number);
}

/* The caller frees its lines. There are none if the build has no code from the file. */
static struct file_code code_of(const struct code_index *index, const char *path) {
    uint32_t file = path ? find_file(index->graph, path) : NO_NODE;
    if (file == NO_NODE)
        return (struct file_code){0};
    const struct arcs *arcs = &index->lines_of_file;
    struct file_code code = {xcalloc(arcs->first[file + 1] - arcs->first[file], sizeof *code.lines),
                             0};
    FOR_EACH_ARC (line, arcs, file)
        code.lines[code.count++] = (struct line_of_code){index->graph->lines.items[*line].number,
                                                         *line, index->routine_starts[*line]};
    qsort(code.lines, code.count, sizeof *code.lines, by_line_number);
    return code;
}

/* The line itself if it has code; else the next that has, if both lie in one function; else NULL.
 * A gap before the first line of a function lies outside it. `*at` remembers how far the ascending
 * lines have come. */
static const struct line_of_code *code_at(struct file_code code, struct changed_line changed,
                                          size_t *at) {
    while (*at < code.count && code.lines[*at].number < changed.number)
        ++*at;
    return *at < code.count &&
                   (uint64_t)code.lines[*at].routine_start + changed.is_gap <= changed.number
               ? &code.lines[*at]
               : NULL;
}

static void mark_file(struct hunks *hunks, struct file_code code, const struct file_version *file) {
    uint64_t hunk_end = 0;
    for (size_t i = 0, at = 0; i < file->line_count; i++) {
        const struct line_of_code *found = code_at(code, file->lines[i], &at);
        if (!found || hunks->of_line[found->line] != NO_NODE)
            continue;
        hunks->count += file->lines[i].number >= hunk_end;
        hunks->of_line[found->line] = hunks->count - 1;
        hunk_end = (uint64_t)found->number + LINES_BETWEEN + 2;
    }
}

struct hunks hunks_find(const struct graph *graph, const struct change *change,
                        enum version_of_code version) {
    struct hunks hunks = {xcalloc_ones(graph->lines.count, sizeof(uint32_t)),
                          xcalloc_ones(graph->blocks.count, sizeof(uint32_t)), 0};
    struct code_index index = index_code(graph);
    for (size_t i = 0; i < change->file_count; i++) {
        const struct changed_file *both = &change->files[i];
        const struct file_version *file = version == AFTER_CHANGE ? &both->after : &both->before;
        struct file_code code = code_of(&index, file->path);
        mark_file(&hunks, code, file);
        free(code.lines);
    }
    free_index(&index);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        FOR_EACH_LINE (line, graph, block)
            hunks.of_block[block] = MIN(hunks.of_block[block], hunks.of_line[*line]);
    return hunks;
}

void hunks_free(struct hunks *hunks) {
    free(hunks->of_line);
    free(hunks->of_block);
    *hunks = (struct hunks){0};
}

static enum line_fate fate_of(const struct reach *reach, struct changed_line changed,
                              const struct line_of_code *found) {
    static const enum line_fate fates[] = {
        [CODE_NOT_RUN] = FATE_NOT_RUN, [CODE_IN_DOUBT] = FATE_UNKNOWN, [CODE_RAN] = FATE_RAN};
    return found && (changed.is_gap || found->number == changed.number)
               ? fates[reach->lines[found->line]]
               : FATE_NO_CODE;
}

void hunks_record_fates(const struct reach *reach, const struct change *change) {
    struct code_index index = index_code(reach->graph);
    for (const struct changed_file *file = change->files; file < change->files + change->file_count;
         file++) {
        struct file_code code = code_of(&index, file->after.path);
        for (size_t i = 0, at = 0; code.count && i < file->after.line_count; i++)
            change_raise_fate(
                change, file->first_fate + i,
                fate_of(reach, file->after.lines[i], code_at(code, file->after.lines[i], &at)));
        free(code.lines);
    }
    free_index(&index);
}
