#include "sp_engine/stage/seeds.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"

#include <errno.h>
#include <string.h>

#define DEFAULT_TIMEOUT_MS 1000
#define LEAST_TIMEOUT_MS 20
/* A large corpus may hold thousands of bad files; the rest are only counted. */
#define NOTE_LIMIT 20

struct loading {
    const struct engine *engine;
    struct calibration *calibration;
    struct objective *objective;
    bool resumed;
    struct names paths;
    uint32_t next_id; /* The next queue id to fill while resuming. */
    size_t crashed, slow, empty, unreadable, cut, usable, notes;
    uint64_t total_ns, slowest_ns;
    bool saw_hits;
};

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void add_file(struct loading *loading, const char *path, uint64_t tag) {
    struct evaluator *evaluator = loading->engine->evaluator;
    size_t size = 0;
    bool cut = false;
    uint8_t *data = file_read(path, evaluator_max_size(evaluator), &size, &cut);
    if (!data && loading->notes++ < NOTE_LIMIT)
        note("Skipping '%s', which cannot be read: %s.", path, strerror(errno));
    loading->unreadable += !data;
    loading->empty += data && !size;
    loading->cut += cut;
    if (data && size)
        evaluator_add(evaluator, (struct bytes){data, size}, tag);
    free(data);
}

/* ClusterFuzz matches the first words of these messages. */
static void complain(struct loading *loading, const struct exec_result *run, const char *name) {
    const struct options *options = loading->engine->options;
    const char *problem = "does not crash, as -C requires";
    if (run->outcome == EXEC_TIMEOUT) {
        loading->slow++;
        problem = "results in a timeout";
    } else if (run->outcome == EXEC_CRASH) {
        loading->crashed++;
        problem = "results in a crash";
    }
    if (options->seeds.problems_are_fatal)
        die("Test case '%s' %s, and AFL_EXIT_ON_SEED_ISSUES is set.\n"
            "  Remove that input, or unset the variable to skip it.",
            name, problem);
    if (loading->notes++ < NOTE_LIMIT)
        note("Test case '%s' %s, so it is not fuzzed.", name, problem);
}

/* Returns whether the run can go in the queue. */
static bool vet(struct loading *loading, const struct exec_result *run, const char *name) {
    if (run->outcome != (loading->engine->options->explore_crashes ? EXEC_CRASH : EXEC_OK)) {
        complain(loading, run, name);
        return false;
    }
    loading->usable++;
    loading->total_ns += run->run_ns;
    loading->slowest_ns = MAX(loading->slowest_ns, run->run_ns);
    loading->saw_hits |= run->hit_count > 0;
    return true;
}

static void keep_if_crash(struct loading *loading, const struct exec_result *run,
                          const struct origin *origin) {
    if (run->outcome == EXEC_CRASH && loading->engine->options->seeds.crashes_are_finds)
        objective_add(loading->objective, run, origin, NULL);
}

static void on_seed_result(void *context, const struct exec_result *run, uint64_t index,
                           const struct news *news) {
    struct loading *loading = context;
    struct origin origin = {.seed_name = base_name(loading->paths.items[index]),
                            .parent = NO_PARENT,
                            .new_edge = news->coverage == NOVELTY_EDGE};
    char *name = xformat("id:%06u,orig:%s", (unsigned)index, origin.seed_name);
    keep_if_crash(loading, run, &origin);
    /* A resumed queue holds the seeds of last time; only new ones are added. */
    bool is_news = news->coverage != NOVELTY_NONE;
    if (vet(loading, run, name) && (is_news || !loading->resumed))
        calibration_hold(loading->calibration, run, &origin, 1, is_news);
    free(name);
}

static void fill_gaps(struct loading *loading, uint32_t up_to) {
    for (; loading->next_id < up_to; loading->next_id++)
        calibration_hold_gap(loading->calibration);
}

static void on_entry_result(void *context, const struct exec_result *run, uint64_t id,
                            const struct news *news) {
    struct loading *loading = context;
    keep_if_crash(loading, run, &(struct origin){.parent = id, .operation = "replay"});
    const char *path = output_path(loading->engine->output, SHELF_QUEUE, id);
    if (!vet(loading, run, path ? base_name(path) : ""))
        return;
    fill_gaps(loading, id);
    calibration_hold(loading->calibration, run, NULL, 1, news->coverage != NOVELTY_NONE);
    loading->next_id++;
}

static void on_crash_result(void *context, const struct exec_result *run, uint64_t id,
                            const struct news *news) {
    struct loading *loading = context;
    if (run->outcome == EXEC_CRASH)
        objective_add_known(loading->objective, run, id);
    else if (news->coverage != NOVELTY_NONE) /* It no longer crashes: queue its new coverage. */
        calibration_hold(loading->calibration, run,
                         &(struct origin){.parent = NO_PARENT, .operation = "mended"}, 1, true);
}

static void begin(struct loading *loading, evaluator_listener *listen) {
    evaluator_begin(loading->engine->evaluator, &(struct attempt){.operation = "seeds",
                                                                  .activity = ACTIVITY_SEEDS,
                                                                  .flags = EXEC_REPORT_ALL,
                                                                  .listen = listen,
                                                                  .context = loading});
}

static void replay_shelf(struct loading *loading, enum shelf shelf) {
    const struct engine *engine = loading->engine;
    uint32_t count = output_count(engine->output, shelf);
    begin(loading, shelf == SHELF_QUEUE ? on_entry_result : on_crash_result);
    for (uint32_t id = 0; id < count && !evaluator_stopped(engine->evaluator); id++) {
        const char *path = output_path(engine->output, shelf, id);
        if (path)
            add_file(loading, path, id);
    }
    evaluator_end(engine->evaluator);
    if (shelf == SHELF_QUEUE) {
        fill_gaps(loading, count);
        calibration_settle(loading->calibration);
    }
}

static void run_folder(struct loading *loading, const char *dir) {
    struct evaluator *evaluator = loading->engine->evaluator;
    char *inner = xformat("%s/queue", dir);
    bool listed = dir_walk(inner, &loading->paths) || dir_walk(dir, &loading->paths);
    if (!listed && !loading->resumed)
        die("Cannot read the seed folder '%s': %s.\n"
            "  Give -i a folder that holds at least one small, valid input.",
            dir, strerror(errno));
    free(inner);
    begin(loading, on_seed_result);
    for (size_t i = 0; i < loading->paths.count && !evaluator_stopped(evaluator); i++)
        if (strcmp(base_name(loading->paths.items[i]), "README.txt") != 0)
            add_file(loading, loading->paths.items[i], i);
    evaluator_end(evaluator);
    names_free(&loading->paths);
}

static _Noreturn void die_without_seeds(const struct loading *loading) {
    const struct options *options = loading->engine->options;
    const char *cure = "Put at least one small, valid input there, as in: echo a > seeds/a";
    if (options->explore_crashes)
        cure = "-C explores crashes, so give it inputs that crash the target.";
    else if (loading->crashed)
        cure = "Add a seed that does not crash. If every input does, run the target by hand to "
               "see why, and check -m.";
    else if (loading->slow)
        cure = "Raise -t, or check that the target reads stdin or is given @@.";
    die("No usable seed in '%s': %zu crashed, %zu timed out, %zu are empty, %zu unreadable.\n  %s",
        options->seeds.dir ? options->seeds.dir : output_dir(loading->engine->output),
        loading->crashed, loading->slow, loading->empty, loading->unreadable, cure);
}

/* A harness may reject every seed, and an allow list may name code that none reaches. */
static void explain_no_hits(const struct engine *engine) {
    const struct exec_config *target = &engine->options->target;
    bool unproven = target->no_fork_server && target->skip_binary_check;
    if (unproven || !exec_info(engine->executor)->edge_count)
        die("No instrumentation detected: no seed reached instrumented code.\n"
            "  Build the code under test with afl-sp-cc, and check any allow or deny list.");
    note("No seed shows any coverage, so fuzzing is blind until a mutant does. Add one that the "
         "harness accepts and that reaches instrumented code.");
}

static void sum_up(const struct loading *loading) {
    const struct engine *engine = loading->engine;
    if (!queue_counts(engine->queue)->usable)
        die_without_seeds(loading);
    if (!loading->saw_hits && !engine->options->target.uninstrumented)
        explain_no_hits(engine);
    if (loading->notes > NOTE_LIMIT)
        note("%zu more inputs were left out for such reasons.", loading->notes - NOTE_LIMIT);
    if (loading->empty)
        note("Empty seeds were skipped: %zu.", loading->empty);
    if (loading->cut)
        note("Seeds cut to the limit of %zu bytes (-G): %zu.",
             evaluator_max_size(engine->evaluator), loading->cut);
}

static uint32_t fitting_timeout(const struct loading *loading, uint32_t ceiling_ms) {
    uint64_t mean_ns = loading->total_ns / MAX(loading->usable, 1);
    uint64_t fitting_ms = MAX(5 * mean_ns, 2 * loading->slowest_ns) / NS_PER_MS;
    return MIN(MAX(fitting_ms, LEAST_TIMEOUT_MS), ceiling_ms);
}

void seeds_run(const struct engine *engine, struct calibration *calibration,
               struct objective *objective) {
    const struct options *options = engine->options;
    struct totals earlier;
    struct loading loading = {.engine = engine,
                              .calibration = calibration,
                              .objective = objective,
                              .resumed = output_resumed(engine->output, &earlier)};
    uint32_t given_ms = options->target.timeout_ms;
    objective_set_timeout(objective, given_ms ? given_ms : DEFAULT_TIMEOUT_MS);
    /* The queue comes first, as its entries must get the ids that their files have. */
    if (loading.resumed) {
        replay_shelf(&loading, SHELF_QUEUE);
        replay_shelf(&loading, SHELF_CRASHES);
    }
    if (options->seeds.dir)
        run_folder(&loading, options->seeds.dir);
    if (evaluator_stopped(engine->evaluator))
        return;
    sum_up(&loading);
    /* Under -s with -E the long timeout stays: with a short one, machine load would change results.
     */
    if ((!given_ms || options->timeout_is_ceiling) && !engine->clock->counting)
        objective_set_timeout(objective, fitting_timeout(&loading, objective_timeout(objective)));
}
