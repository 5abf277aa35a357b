#include "sp_report/coverage/tally.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"

const char *survey_own(struct survey *survey, char *text) {
    char *line = escape_to_line(text);
    free(text);
    names_add(&survey->owned, line);
    return line;
}

static int by_path(const void *left, const void *right, void *paths) {
    return strcmp(((char **)paths)[*(const uint32_t *)left],
                  ((char **)paths)[*(const uint32_t *)right]);
}

/* The length of the end that two paths have in common. */
static size_t common_end(const char *a, const char *b) {
    size_t count = 0, a_size = strlen(a), b_size = strlen(b);
    while (count < MIN(a_size, b_size) && a[a_size - count - 1] == b[b_size - count - 1])
        count++;
    return count;
}

static int by_end(const void *left, const void *right) {
    const char *a = (*(struct covered_file *const *)left)->path;
    const char *b = (*(struct covered_file *const *)right)->path;
    size_t a_rest = strlen(a) - common_end(a, b), b_rest = strlen(b) - common_end(a, b);
    return ORDER(a_rest ? (uint8_t)a[a_rest - 1] : 0, b_rest ? (uint8_t)b[b_rest - 1] : 0);
}

/* Sorted by their ends, the paths that share the most with one are its neighbours. */
static void shorten_paths(struct survey *survey) {
    size_t count = survey->file_count;
    struct covered_file **files = xcalloc(count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        files[i] = &survey->files[i];
    qsort(files, count, sizeof(void *), by_end);
    for (size_t i = 0; i < count; i++) {
        const char *path = files[i]->path;
        size_t shared = MAX(i ? common_end(path, files[i - 1]->path) : 0,
                            i + 1 < count ? common_end(path, files[i + 1]->path) : 0);
        const char *slash = memrchr(path, '/', strlen(path) - shared);
        files[i]->short_path = slash ? slash + 1 : path;
    }
    free(files);
}

static struct covered_file **list_files(struct survey *survey, const struct reach *reach) {
    const struct graph *graph = reach->graph;
    uint32_t *sizes = xcalloc(graph->files.count, sizeof *sizes);
    uint32_t *order = xcalloc(graph->files.count, sizeof *order);
    for (size_t i = 0; i < graph->lines.count; i++)
        if (!sizes[graph->lines.items[i].file]++)
            order[survey->file_count++] = graph->lines.items[i].file;
    qsort_r(order, survey->file_count, sizeof *order, by_path, graph->files.items);
    survey->files = xcalloc(survey->file_count, sizeof *survey->files);
    struct covered_file **files = xcalloc(graph->files.count, sizeof(void *));
    for (size_t i = 0; i < survey->file_count; i++) {
        files[order[i]] = &survey->files[i];
        survey->files[i].path = survey_own(survey, xstrdup(graph->files.items[order[i]]));
        survey->files[i].lines = xcalloc(sizes[order[i]], sizeof(struct covered_line));
    }
    shorten_paths(survey);
    free(order);
    free(sizes);
    return files;
}

static int by_number(const void *left, const void *right) {
    return ORDER(((const struct covered_line *)left)->number,
                 ((const struct covered_line *)right)->number);
}

static void count_lines(struct survey *survey, const struct reach *reach,
                        struct covered_file **files) {
    const struct graph *graph = reach->graph;
    uint32_t *inputs = xcalloc(graph->lines.count, sizeof *inputs);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        FOR_EACH_LINE (line, graph, block)
            inputs[*line] = MAX(inputs[*line], reach->inputs[block]);
    for (size_t i = 0; i < graph->lines.count; i++) {
        struct covered_file *file = files[graph->lines.items[i].file];
        if (reach->lines[i] == CODE_IN_DOUBT)
            continue;
        file->lines[file->line_count++] =
            (struct covered_line){graph->lines.items[i].number, inputs[i]};
        file->lines_run += inputs[i] > 0;
    }
    for (struct covered_file *file = survey->files; file < survey->files + survey->file_count;
         file++) {
        qsort(file->lines, file->line_count, sizeof *file->lines, by_number);
        survey->lines += file->line_count;
        survey->lines_run += file->lines_run;
    }
    free(inputs);
}

static int by_place(const void *left, const void *right) {
    const struct routine *a = *(const struct routine *const *)left;
    const struct routine *b = *(const struct routine *const *)right;
    return a->place.file != b->place.file       ? ORDER(a->place.file, b->place.file)
           : a->place.number != b->place.number ? ORDER(a->place.number, b->place.number)
                                                : strcmp(a->name, b->name);
}

/* `stamps` tell which lines the function has been given, by another instance too. */
static void add_instance(struct covered_function *function, const struct routine *routine,
                         const struct reach *reach, const void **stamps) {
    function->inputs = MAX(function->inputs, reach->inputs[routine->entry]);
    for (uint32_t block = routine->entry; block < routine->entry + routine->block_count; block++)
        FOR_EACH_LINE (line, reach->graph, block)
            if (reach->lines[*line] != CODE_IN_DOUBT && stamps[*line] != function->name) {
                stamps[*line] = function->name;
                function->lines++;
                function->lines_run += reach->lines[*line] == CODE_RAN;
            }
}

static void count_functions(struct survey *survey, const struct reach *reach,
                            struct covered_file **files) {
    const struct graph *graph = reach->graph;
    const struct routine **sorted = xcalloc(graph->routines.count, sizeof(void *));
    const void **stamps = xcalloc(graph->lines.count, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < graph->routines.count; i++) {
        const struct routine *routine = &graph->routines.items[i];
        if (!is_opaque(routine) && files[routine->place.file] &&
            reach->blocks[routine->entry] != CODE_IN_DOUBT)
            sorted[count++] = routine;
    }
    qsort(sorted, count, sizeof(void *), by_place);
    for (size_t i = 0; i < count; i++) {
        struct covered_file *file = files[sorted[i]->place.file];
        if (!i || by_place(&sorted[i - 1], &sorted[i])) {
            file->functions =
                xrealloc(file->functions, file->function_count + 1, sizeof *file->functions);
            file->functions[file->function_count++] =
                (struct covered_function){.name = survey_own(survey, xstrdup(sorted[i]->name)),
                                          .line = sorted[i]->place.number};
        }
        add_instance(&file->functions[file->function_count - 1], sorted[i], reach, stamps);
    }
    free(stamps);
    free(sorted);
}

const struct covered_file **tally_lines(struct survey *survey, const struct reach *reach) {
    struct covered_file **files = list_files(survey, reach);
    count_lines(survey, reach, files);
    count_functions(survey, reach, files);
    return (const struct covered_file **)files;
}
