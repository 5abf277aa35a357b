/* -merge=1: adds to the first folder the few, short files of the others that reach what it does
 * not. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/reduce/cover.h"
#include "sp_engine/tool/runner.h"
#include "sp_job/libfuzzer/request.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

struct merge {
    uint8_t *held, *reached; /* By counter: the first folder's count classes; those of all. */
    struct cover *cover;     /* NULL while the first folder runs. */
    uint32_t *features;
    size_t failed, new_edges;
};

static void take_run(void *context, size_t file, const struct exec_result *result) {
    struct merge *merge = context;
    merge->failed += result->outcome != EXEC_OK;
    if (result->outcome != EXEC_OK || result->rejected)
        return;
    size_t count = 0;
    for (const uint32_t *hit = result->hits; hit < result->hits + result->hit_count; hit++) {
        uint32_t index = sp_hit_index(*hit);
        uint8_t class = sp_count_class(sp_hit_count(*hit));
        if (!merge->cover)
            merge->held[index] |= class;
        else if (!(merge->held[index] & class))
            merge->features[count++] = coverage_feature(index, class);
        merge->new_edges += merge->cover && !merge->reached[index];
        merge->reached[index] |= class;
    }
    if (merge->cover)
        cover_add(merge->cover, (uint32_t)file, merge->features, count);
}

static size_t store_chosen(const char *folder, const struct names *files, const bool *chosen,
                           size_t max_size) {
    size_t stored = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct bytes input = {0};
        if (chosen[i] &&
            !(input.data = file_read(files->items[i], max_size, &input.size, &(bool){0})))
            die("Cannot read '%s': %s.\n  Merge again.", files->items[i], strerror(errno));
        stored += input.data && request_store(folder, input);
        free((void *)input.data);
    }
    return stored;
}

int libfuzzer_merge(const struct request *request) {
    const struct sp_command_line *line = &request->line;
    if (line->path_count < 2)
        die("-merge=1 needs two or more folders.\n  Name the one to add to, and then the others.");
    struct names present = request_list_files(line->paths, 1);
    struct names others = request_list_files(line->paths + 1, line->path_count - 1);
    struct command command = {.target = {.argv = request->harness,
                                         .timeout_ms = request_timeout_ms(request),
                                         .max_input_size = line->flags.max_len > 0
                                                               ? line->flags.max_len
                                                               : RUNNER_FILE_LIMIT,
                                         .checks = true}};
    options_target_environment(&command.target);
    sp_say(STDERR_FILENO, "MERGE-OUTER: %zu files, %zu in the initial corpus\n",
           present.count + others.count, present.count);
    struct merge merge = {xcalloc(SP_COUNTER_LIMIT, 1), xcalloc(SP_COUNTER_LIMIT, 1),
                          .features = xcalloc(SP_COUNTER_LIMIT, sizeof(uint32_t))};
    struct progress progress =
        progress_begin(line->flags.verbosity ? stderr : NULL, present.count + others.count);
    const struct runner_job job = {EXEC_REPORT_ALL, take_run, &merge, &progress};
    struct runner *runner = runner_open(&command, "");
    runner_run_files(runner, &present, &job);
    merge.cover = cover_new(COVERAGE_FEATURES);
    runner_run_files(runner, &others, &job);
    runner_close(runner);

    bool *chosen = xcalloc(others.count + 1, sizeof *chosen);
    size_t features = cover_choose(merge.cover, chosen);
    size_t stored = store_chosen(line->paths[0], &others, chosen, command.target.max_input_size);
    if (merge.failed)
        sp_say(STDERR_FILENO, "MERGE-OUTER: %zu files failed, and add nothing\n", merge.failed);
    sp_say(STDERR_FILENO,
           "MERGE-OUTER: %zu new files with %zu new features added; %zu new coverage edges\n",
           stored, features, merge.new_edges);
    free(chosen);
    cover_free(merge.cover);
    free(merge.features);
    free(merge.reached);
    free(merge.held);
    names_free(&others);
    names_free(&present);
    return 0;
}
