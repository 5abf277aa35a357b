/* afl-showmap: writes the edges that an input, or each of many, takes. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/tool/census.h"
#include "sp_engine/tool/inputs.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/session_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static const struct tool_flag flags[] = {
    {'o', NULL, "PATH", "where to write the map, or - for stdout; a folder with -i but no -C"},
    {'i', NULL, "DIR", "run every file in and below DIR, or a campaign's queue; may be repeated"},
    {'I', NULL, "FILE", "run every file that FILE lists, one path a line"},
    {'C', NULL, NULL, "with -i or -I: write one map of all edges reached, and a summary"},
    {'q', NULL, NULL, "show neither messages nor the target's output"},
    {'e', NULL, NULL, "edges only: every value is 1"},
    {'r', NULL, NULL, "write hit counts rather than their classes"},
    {'s', NULL, NULL, "the same as -r"},
    {'b', NULL, NULL, "write the map as bytes, one for each edge"},
    {'Z', NULL, NULL, "write the form that AFL's corpus scripts read; implies -q"},
    {'H', NULL, "FILE", "for those scripts: like -f, but a single run's input is in FILE"},
    {'c', NULL, NULL, "let the target dump core"},
    SUFFIX_ROW,
    {0},
};

static const struct tool tool = {
    .name = "afl-showmap",
    .arguments = "-o PATH",
    .description =
        "Write the edges that the target takes.\n\n"
        "Each line is INDEX:CLASS, where the classes 1 to 8 stand for 1, 2, 3, 4-7, 8-15,\n"
        "16-31, 32-127 and 128 or more hits. Without -i or -I the target runs once, on\n"
        "this program's stdin or on the files that its arguments name.\n",
    .environment = "  AFL_CMIN_ALLOW_ANY      with -Z: write the maps of crashes and hangs too\n"
                   "  AFL_CMIN_CRASHES_ONLY   with -Z: write only the maps of crashes\n"
                   "  AFL_PRINT_FILENAMES     print each file's name before it runs\n"
                   "  AFL_QUIET               like -q, but the summary is still shown\n",
    .exit_status = "0 normally and 1 for an error. For a single run, also 1 after a timeout and 2\n"
                   "after a crash. For many, 1 if all timed out.\n",
    .required = "o",
    .repeatable = 'i',
    .flags = flags,
};

struct showmap {
    const char *const *flag;
    bool quiet;
    struct runner *runner;
    struct census census;
    struct names inputs, outputs;
    enum exec_outcome outcome; /* Of the last run. */
    uint8_t *reached;          /* By index, over all runs. */
    size_t reached_count;
    unsigned highest;
    uint64_t total;
};

static unsigned shown_value(const struct showmap *map, uint8_t count) {
    if (map->flag['e'])
        return 1;
    if (map->flag['r'] || map->flag['s'])
        return count;
    uint8_t class = sp_count_class(count);
    return map->flag['b'] ? class : (unsigned)__builtin_ctz(class) + 1;
}

static uint32_t edge_count(const struct showmap *map) {
    return runner_edge_count(map->runner);
}

/* Whole blocks of 64, as AFL++ writes them. The state map follows the edges, if in use. */
static void write_bytes(const struct showmap *map, const uint32_t *hits, size_t count, FILE *out) {
    size_t size = ((size_t)edge_count(map) + 63) / 64 * 64;
    uint8_t *bytes = xcalloc(size + SP_STATE_SIZE, 1);
    bool has_state = false;
    for (size_t i = 0; i < count; i++) {
        size_t index = sp_hit_index(hits[i]);
        has_state = index >= SP_STATE_BASE;
        bytes[has_state ? size + index - SP_STATE_BASE : index] =
            (uint8_t)shown_value(map, sp_hit_count(hits[i]));
    }
    fwrite(bytes, 1, size + (has_state ? SP_STATE_SIZE : 0), out);
    free(bytes);
}

static void write_lines(const struct showmap *map, const uint32_t *hits, size_t count, FILE *out) {
    for (size_t i = 0; i < count; i++) {
        unsigned index = sp_hit_index(hits[i]), value = shown_value(map, sp_hit_count(hits[i]));
        if (map->flag['Z'])
            fprintf(out, "%u%u\n", value, index);
        else
            fprintf(out, "%06u:%u\n", index, value);
    }
}

static void write_map(const struct showmap *map, const char *path, const uint32_t *hits,
                      size_t count) {
    FILE *out = runner_create(path);
    (map->flag['b'] ? write_bytes : write_lines)(map, hits, count, out);
    runner_finish(out, path);
}

/* Takes a run into the summary. Returns how many of its hits are to be written. */
static size_t tally(struct showmap *map, const struct exec_result *result) {
    map->outcome = result->outcome;
    for (size_t i = 0; i < result->hit_count; i++) {
        uint32_t index = sp_hit_index(result->hits[i]);
        unsigned value = shown_value(map, sp_hit_count(result->hits[i]));
        map->reached_count += !map->reached[index];
        map->reached[index] = 1;
        map->highest = MAX(map->highest, value);
        map->total += value;
    }
    if (!map->flag['Z'] || getenv("AFL_CMIN_ALLOW_ANY"))
        return result->hit_count;
    enum exec_outcome wanted = getenv("AFL_CMIN_CRASHES_ONLY") ? EXEC_CRASH : EXEC_OK;
    return result->outcome == wanted ? result->hit_count : 0;
}

static void tell_outcome(const struct showmap *map, const struct exec_result *result) {
    if (map->quiet || result->outcome == EXEC_OK)
        return;
    if (result->outcome == EXEC_TIMEOUT)
        puts("+++ Program timed off +++");
    else if (result->signal)
        printf("+++ Program killed by signal %d +++\n", result->signal);
    else
        printf("+++ Program crashed with exit status %d +++\n", result->exit_code);
}

static bool on_single_run(void *context, const struct exec_result *result) {
    struct showmap *map = context;
    if (!map->quiet)
        puts("-- Program output ends --");
    tell_outcome(map, result);
    write_map(map, map->flag['o'], result->hits, tally(map, result));
    return true;
}

static void add_session(struct executor *ex, const struct command *command, const char *name) {
    uint8_t *data = xrealloc(NULL, IMPORT_FILE_LIMIT + 1, 1);
    struct bytes file = {data, fread(data, 1, IMPORT_FILE_LIMIT + 1, stdin)};
    struct bytes session = session_file_first(command, name, file, exec_info(ex)->net.is_client);
    if (!session.data)
        session_file_refuse(name);
    exec_add(ex, session);
    free((void *)session.data);
    free(data);
}

/* With "@@" or -f, our stdin or the file of -H is copied to the target's file. Otherwise
 * stdin must be left unread, since the target may not want it and it may never end. */
static void run_single(struct showmap *map, struct command *command) {
    struct exec_config *target = &command->target;
    target->show_output |= !map->quiet;
    target->inherit_stdin = !target->input_path_fixed && !target->net.transport;
    for (char *const *word = target->argv; *word; word++)
        target->inherit_stdin &= !strstr(*word, "@@");
    const char *ready = map->flag['H'];
    if (ready && !target->inherit_stdin && !freopen(ready, "r", stdin))
        die("Cannot read '%s': %s.\n  Check the value of -H.", ready, strerror(errno));
    /* A file that was redirected to stdin still has its name, and its campaign. */
    char *source = realpath("/dev/stdin", NULL);
    const char *name = source ? source : "";
    provenance_apply(command, (struct string_list){&name, 1}, map->quiet);
    /* Sessions begin where the fork server does. */
    target->no_fork_server |= !target->net.transport;
    target->inherit_stdin &= !target->net.transport;
    map->runner = runner_open(command, name);
    struct executor *ex = runner_executor(map->runner);
    size_t limit = target->max_input_size ? target->max_input_size : RUNNER_FILE_LIMIT;
    if (target->net.transport) {
        add_session(ex, command, source ? source : "stdin");
    } else {
        uint8_t *input = exec_reserve(ex, limit);
        exec_commit(ex, target->inherit_stdin ? 0 : fread(input, 1, limit, stdin));
    }
    free(source);
    if (!map->quiet)
        puts("-- Program output begins --");
    fflush(stdout);
    exec_run(ex, EXEC_REPORT_ALL, on_single_run, map);
    if (runner_interrupted())
        die("Interrupted before the target had ended.");
}

static struct names read_list(const char *path) {
    FILE *list = fopen(path, "re");
    if (!list)
        die("Cannot read the list '%s': %s.\n  Check the value of -I.", path, strerror(errno));
    struct names paths = {0};
    size_t capacity = 0;
    for (char line[4096]; fgets(line, sizeof line, list);) {
        line[strcspn(line, "\r\n")] = 0;
        if (!*line)
            continue;
        paths.items = grow(paths.items, &capacity, paths.count + 1, sizeof *paths.items);
        paths.items[paths.count++] = xstrdup(line);
    }
    fclose(list);
    if (!paths.count)
        die("The list '%s' names no file.\n  Give one path a line.", path);
    return paths;
}

static void on_file(void *context, size_t file, const struct exec_result *result) {
    struct showmap *map = context;
    size_t count = tally(map, result);
    census_add(&map->census, result);
    if (map->flag['C'])
        return;
    if (!map->quiet && result->outcome != EXEC_OK)
        note("'%s' %s.", map->inputs.items[file],
             result->outcome == EXEC_CRASH ? "crashes the target" : "times out");
    write_map(map, map->outputs.items[file], result->hits, count);
}

static void write_union(const struct showmap *map) {
    uint32_t *hits = xcalloc(map->reached_count + 1, sizeof *hits);
    size_t count = 0;
    for (uint32_t index = 0; index < SP_COUNTER_LIMIT; index++)
        if (map->reached[index])
            hits[count++] = sp_hit(index, 1);
    write_map(map, map->flag['o'], hits, count);
    free(hits);
}

static void run_many(struct showmap *map, struct command *command) {
    struct exec_config *target = &command->target;
    struct string_list sources = command->repeated;
    map->inputs = sources.count ? inputs_find(sources, false) : read_list(map->flag['I']);
    if (!sources.count)
        sources = (struct string_list){(const char **)map->inputs.items, 1};
    provenance_apply(command, sources, map->quiet);
    if (!map->flag['C'] && !dir_make(map->flag['o']))
        die("Cannot make the folder '%s': %s.\n  Check the value of -o, or give -C for one file.",
            map->flag['o'], strerror(errno));
    map->outputs = inputs_output_paths(map->flag['o'], &map->inputs);
    if (map->flag['H']) {
        target->input_path = map->flag['H'];
        target->input_path_fixed = true;
    }
    map->runner = runner_open(command, map->inputs.items[0]);
    struct progress progress = progress_begin(map->quiet ? NULL : stdout, map->inputs.count);
    runner_run_files(map->runner, &map->inputs,
                     &(struct runner_job){EXEC_REPORT_ALL, on_file, map, &progress});
    if (map->flag['C'])
        write_union(map);
    /* The scripts that give -Z judge the maps themselves; with no hit, the summary knows why. */
    if (!map->flag['Z'] && (map->reached_count || map->census.timeouts))
        census_judge(&map->census, map->quiet);
    if (!map->quiet)
        printf("[+] Processed %zu input files.\n", map->inputs.count);
}

/* The wording is AFL++'s, because scripts match it. */
static void print_summary(const struct showmap *map) {
    bool native = exec_info(runner_executor(map->runner))->native;
    if (native ? !edge_count(map) : !map->reached_count && map->outcome == EXEC_OK)
        die("No instrumentation detected\n  Build the target with afl-sp-cc.");
    printf("[+] Captured %zu tuples (map size %u, highest value %u, total values %" PRIu64
           ") in '%s'.\n",
           map->reached_count, edge_count(map), map->highest, map->total, map->flag['o']);
    if (map->flag['C'])
        printf("[+] A coverage of %zu edges were achieved out of %u existing (%.2f%%) with %zu "
               "input files.\n",
               map->reached_count, edge_count(map),
               100.0 * (double)map->reached_count / edge_count(map), map->inputs.count);
}

int main(int argc, char **argv) {
    struct command command;
    command_parse(&command, &tool, argc, argv);
    const char *const *flag = command.flag;
    bool many = flag['i'] || flag['I'];
    if (flag['i'] && flag['I'])
        die("-i and -I both name the inputs.\n  Give one of them.");
    if (flag['C'] && !many)
        die("-C sums up many inputs.\n  Name them with -i or -I.");
    command.target.core_dumps = flag['c'];

    struct showmap map = {.flag = flag,
                          .quiet = flag['q'] || flag['Z'] || getenv("AFL_QUIET"),
                          .reached = xcalloc(SP_COUNTER_LIMIT, 1)};
    (many ? run_many : run_single)(&map, &command);
    if (!(flag['q'] || flag['Z']) || flag['C'])
        print_summary(&map);
    runner_close(map.runner);
    free(command.repeated.items);
    names_free(&map.inputs);
    names_free(&map.outputs);
    free(map.reached);
    return many || map.outcome == EXEC_OK ? 0 : map.outcome == EXEC_CRASH ? 2 : 1;
}
