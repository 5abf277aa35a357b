#include "sp_engine/output/output.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/claim.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/earlier.h"
#include "sp_engine/output/index.h"
#include "sp_engine/output/naming.h"
#include "sp_engine/output/plot.h"
#include "sp_engine/output/setup.h"
#include "sp_engine/output/stats.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define MAIN_MARKER "is_main_node"

/* Rows come faster in the first minute, so that a CI job has a curve too. */
#define EARLY_MS 60000
#define EARLY_ROW_MS 1000
#define ROW_MS 5000

struct output {
    const struct options *options;
    char *dir, *input_path;
    struct claim claim;
    bool resumed;
    struct totals earlier;
    struct edge_record edge_record;
    uint64_t starting_executions;
    struct shelf_names shelves[SHELF_KINDS];
    char *shelf_dirs[SHELF_KINDS];
    char *lent_path;
    uint64_t stats_due_ms, row_due_ms;
    struct speedometer minute_speed, row_speed;
};

static char *make_instance_dir(const struct options *options) {
    const char *top = options->output.dir, *id = options->output.id;
    /* Classic AFL has no default/ level, and its run is continued where it is. */
    bool resuming = options->seeds.must_resume || options->seeds.auto_resume;
    if (!id || (resuming && options->jobs == 1 && strcmp(id, "default") == 0 &&
                !disk_has(top, "default/queue") && disk_has(top, "queue") &&
                disk_has(top, "fuzzer_stats")))
        id = "";
    disk_make_dir(top, id);
    char *path = xformat("%s/%s", top, id), *dir = realpath(path, NULL);
    if (!dir)
        disk_fail("open", top, id);
    free(path);
    return dir;
}

static char *choose_input_path(const char *dir, const struct options *options) {
    const char *fixed = options->target.input_path, *temp_dir = options->output.temp_dir;
    if (fixed && *fixed == '/')
        return xstrdup(fixed);
    const char *folder = fixed ? "." : temp_dir ? temp_dir : dir;
    char *real = realpath(folder, NULL);
    if (!real || (!fixed && access(real, W_OK | X_OK) != 0))
        die("Cannot put the input file in '%s': %s.\n"
            "    Set AFL_TMPDIR to a folder that you can write to, or unset it.",
            folder, strerror(errno));
    /* Instances may share AFL_TMPDIR. */
    char instance[24] = "";
    if (temp_dir)
        snprintf(instance, sizeof instance, "-%016" PRIx64, index_hash(text_bytes(dir)));
    const char *extension = options->output.extension;
    char *path = fixed ? xformat("%s/%s", real, fixed)
                       : xformat("%s/.cur_input%s%s%s", real, instance, extension ? "." : "",
                                 extension ? extension : "");
    free(real);
    return path;
}

static void load_totals(struct output *output) {
    if (!stats_load(output->dir, &output->earlier) && disk_has(output->dir, "fuzzer_stats"))
        note("'%s/fuzzer_stats' is damaged, so some totals start again from 0. "
             "The inputs are not affected.",
             output->dir);
    output->edge_record = output->earlier.edge_record;
}

struct output *output_open(const struct options *options) {
    /* A slip in -i must not cost the earlier run its place. */
    const struct string_list *seeds = &options->seeds.dirs;
    for (size_t i = 0; i < seeds->count; i++)
        if (access(seeds->items[i], R_OK) != 0)
            die("Cannot read the seed folder '%s': %s.\n"
                "    Give -i a folder that holds at least one small input for the target.",
                seeds->items[i], strerror(errno));
    struct output *output = xcalloc(1, sizeof *output);
    char *dir = output->dir = make_instance_dir(options);
    output->options = options;
    output->claim = claim_take(dir);
    output->input_path = choose_input_path(dir, options);
    disk_remove(dir, MAIN_MARKER);
    /* AFL++ aborts on resuming from this file once the queue has changed. */
    disk_remove(dir, "fastresume.bin");
    disk_sweep(dir);
    output->resumed = earlier_settle(dir, options);
    for (enum shelf shelf = 0; shelf < SHELF_KINDS; shelf++) {
        output->shelves[shelf] = shelf_load(dir, shelf);
        output->shelf_dirs[shelf] = xformat("%s/%s", dir, shelf_name(shelf));
    }
    if (output->resumed)
        load_totals(output);
    index_mend(dir, &output->shelves[SHELF_QUEUE], output->claim.token);
    plot_prepare(dir, output->resumed);
    setup_write(dir, options);
    if (options->output.is_main)
        disk_replace(dir, MAIN_MARKER, text_bytes(""));
    return output;
}

void output_close(struct output *output) {
    if (!output)
        return;
    disk_remove(output->dir, MAIN_MARKER);
    if (!output->options->target.input_path)
        unlink(output->input_path);
    claim_release(&output->claim);
    for (enum shelf shelf = 0; shelf < SHELF_KINDS; shelf++) {
        shelf_free(&output->shelves[shelf]);
        free(output->shelf_dirs[shelf]);
    }
    free(output->lent_path);
    free(output->input_path);
    free(output->dir);
    free(output);
}

const char *output_dir(const struct output *output) {
    return output->dir;
}

const char *output_input_path(const struct output *output) {
    return output->input_path;
}

bool output_resumed(const struct output *output, struct totals *totals) {
    *totals = output->earlier;
    return output->resumed;
}

uint32_t output_count(const struct output *output, enum shelf shelf) {
    return output->shelves[shelf].count;
}

const char *output_path(struct output *output, enum shelf shelf, uint32_t id) {
    const struct shelf_names *names = &output->shelves[shelf];
    if (id >= names->count || !names->items[id])
        return NULL;
    free(output->lent_path);
    return output->lent_path = xformat("%s/%s", output->shelf_dirs[shelf], names->items[id]);
}

uint32_t output_save(struct output *output, enum shelf shelf, struct bytes input,
                     const struct origin *origin, int signal) {
    const struct options *options = output->options;
    uint32_t id = output->shelves[shelf].count;
    char *name = naming_make(shelf, id, origin, signal, options->output.extension);
    /* People clear out crashes/ and hangs/ during a run, sometimes with the folder. */
    if (shelf != SHELF_QUEUE)
        disk_make_dir(output->dir, shelf_name(shelf));
    disk_replace(output->shelf_dirs[shelf], name, input);
    shelf_add(&output->shelves[shelf], name);
    if (shelf == SHELF_QUEUE)
        index_append(output->dir, name, input);
    if (shelf == SHELF_CRASHES && !options->output.no_crash_readme &&
        !disk_has(output->shelf_dirs[shelf], "README.txt"))
        setup_write_crash_readme(output->dir, options);
    return id;
}

void output_rewrite(struct output *output, uint32_t id, struct bytes input) {
    disk_replace(output->shelf_dirs[SHELF_QUEUE], output->shelves[SHELF_QUEUE].items[id], input);
}

void output_write(struct output *output, const char *name, struct bytes content) {
    const char *slash = strrchr(name, '/');
    if (slash) {
        char *folder = must(strndup(name, (size_t)(slash - name)));
        disk_make_dir(output->dir, folder);
        free(folder);
    }
    disk_replace(output->dir, name, content);
}

void output_update(struct output *output, struct status *status, bool force) {
    if (!output->edge_record.is_watched)
        output->starting_executions = status->session_executions;
    status->starting_executions = output->starting_executions;
    edge_record_update(&output->edge_record, status->edges_found, status->target.edge_count,
                       status->totals.run_ms);
    status->totals.edge_record = output->edge_record;
    uint64_t now_ms = status->session_ms;
    double minute_speed = speedometer_read(&output->minute_speed, status, 60000);
    if (force || now_ms >= output->stats_due_ms) {
        claim_check(&output->claim, output->dir);
        stats_write(output->dir, output->options, status, minute_speed);
        output->stats_due_ms = now_ms + output->options->output.stats_interval_ms;
    }
    if (force || now_ms >= output->row_due_ms) {
        plot_append(output->dir, status,
                    speedometer_read(&output->row_speed, status, EARLY_ROW_MS));
        output->row_due_ms = now_ms + (now_ms < EARLY_MS ? EARLY_ROW_MS : ROW_MS);
    }
}
