#include "sp_engine/stage/seeds.h"

#include "sp_abi/shared.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/index.h"
#include "sp_engine/session/import.h"
#include "sp_engine/stage/aim.h"
#include "sp_engine/stage/replay_order.h"
#include "sp_engine/stage/seed_list.h"
#include "sp_engine/stage/stage.h"

#include <errno.h>
#include <string.h>

#define LEAST_TIMEOUT_MS 20
/* A large corpus may hold thousands of bad files; the rest are only counted. */
#define NOTE_LIMIT 20

/* In a job with a time limit, the earlier queue has the first third of the time that the new seeds
 * left, and then one part in three, so that fuzzing keeps nearly half. */
#define BACKLOG_PARTS 3
/* Entries that pass the lines of --changed go even before earlier crashes and new seeds, for up to
 * one part in so many of the time. */
#define URGENT_PARTS 6

struct seeds {
    const struct engine *engine;
    struct calibration *calibration;
    struct objective *objective;
    struct seed_list list;
    size_t next;   /* Of those that may wait. */
    size_t urgent; /* So many of them should not. */
    struct seed_tally tally;
    struct bytes bad_one;
    uint64_t *read; /* Hashes of the seeds that have run since they were last recorded. */
    size_t read_count, read_capacity;
    size_t empty, unreadable, cut, notes;
    uint64_t total_ns, slowest_ns;
    uint64_t backlog_due_ns;
    bool saw_hits;
};

static bool shares_time(const struct options *options) {
    return options->ci && options->stop.after_ms;
}

struct seeds *seeds_new(const struct engine *engine, struct calibration *calibration,
                        struct objective *objective) {
    struct seeds *seeds = xcalloc(1, sizeof *seeds);
    *seeds =
        (struct seeds){engine, calibration, objective,
                       .list = seed_list_make(engine->options, engine->output,
                                              shares_time(engine->options) ? engine->rng : NULL)};
    seeds->tally.first = seeds->next = seeds->list.first;
    seeds->tally.entries_left = output_count(engine->output, SHELF_QUEUE);
    uint64_t *turns = aim_has_lines(engine->aim)
                          ? replay_order(output_dir(engine->output), engine->options->change,
                                         seeds->tally.entries_left, &seeds->urgent)
                          : NULL;
    if (turns)
        seed_list_order_queue(&seeds->list, turns);
    free(turns);
    /* Entries must get the ids that their files have, whenever they are run. */
    for (size_t i = 0; i < seeds->tally.entries_left; i++)
        queue_skip(engine->queue);
    return seeds;
}

void seeds_free(struct seeds *seeds) {
    if (!seeds)
        return;
    seed_list_free(&seeds->list);
    free((void *)seeds->bad_one.data);
    free(seeds->read);
    free(seeds);
}

/* ClusterFuzz matches the first words of these messages. */
static void complain(struct seeds *seeds, const struct exec_result *run, const char *name) {
    const char *problem = run->outcome == EXEC_TIMEOUT ? "results in a timeout"
                          : run->outcome == EXEC_CRASH ? "results in a crash"
                                                       : "does not crash, as -C requires";
    seeds->tally.slow += run->outcome == EXEC_TIMEOUT;
    seeds->tally.crashed += run->outcome == EXEC_CRASH;
    if (seeds->engine->options->seeds.problems_are_fatal)
        die("Test case '%s' %s, and AFL_EXIT_ON_SEED_ISSUES is set.\n"
            "  Remove that input, or unset the variable to skip it.",
            name, problem);
    if (seeds->notes++ < NOTE_LIMIT)
        note("Test case '%s' %s, so it is not fuzzed.", name, problem);
}

static void keep_if_fault(struct seeds *seeds, const struct exec_result *run,
                          const struct origin *origin) {
    const struct options *options = seeds->engine->options;
    if ((run->outcome == EXEC_CRASH && options->seeds.crashes_are_finds) ||
        (run->outcome == EXEC_TIMEOUT && options->ci))
        objective_add(seeds->objective, run, origin, NULL);
}

/* Returns whether the run can go in the queue. */
static bool vet(struct seeds *seeds, const struct exec_result *run, const char *name,
                const struct origin *origin, const struct news *news) {
    if ((run->outcome != EXEC_OK || run->exit_code) && !seeds->bad_one.data)
        seeds->bad_one = (struct bytes){xmemdup(run->input.data, run->input.size), run->input.size};
    keep_if_fault(seeds, run, origin);
    if (run->outcome != (seeds->engine->options->explore_crashes ? EXEC_CRASH : EXEC_OK)) {
        complain(seeds, run, name);
        return false;
    }
    struct seed_tally *tally = &seeds->tally;
    tally->usable++;
    tally->novel += news->coverage != NOVELTY_NONE;
    tally->failed += run->exit_code != 0;
    tally->exit_code = run->exit_code;
    seeds->total_ns += run->run_ns;
    seeds->slowest_ns = MAX(seeds->slowest_ns, run->run_ns);
    seeds->saw_hits |= run->hit_count > 0;
    return true;
}

static void judge_seed(struct seeds *seeds, const struct seed *seed, const struct exec_result *run,
                       const struct news *news) {
    struct origin origin = {.seed_name = basename(seed->path),
                            .parent = NO_PARENT,
                            .new_edge = news->coverage == NOVELTY_EDGE};
    char *name = xformat("id:%06u,orig:%s", seed->id, origin.seed_name);
    bool is_news = news->coverage != NOVELTY_NONE;
    if (seed->kind == SEED_CHECK)
        keep_if_fault(seeds, run, &origin);
    else if (vet(seeds, run, name, &origin, news) && (is_news || seed->kind == SEED_NEW))
        calibration_hold(seeds->calibration, run, &origin, 1, is_news);
    free(name);
}

static void judge_entry(struct seeds *seeds, uint32_t id, const struct exec_result *run,
                        const struct news *news) {
    const char *path = output_path(seeds->engine->output, SHELF_QUEUE, id);
    char *name = xstrdup(path ? basename(path) : "");
    if (vet(seeds, run, name, &(struct origin){.parent = id, .operation = "replay"}, news))
        calibration_hold_saved(seeds->calibration, run, id, news->coverage != NOVELTY_NONE);
    free(name);
}

static void judge_crash(struct seeds *seeds, uint32_t id, const struct exec_result *run,
                        const struct news *news) {
    if (run->outcome == EXEC_CRASH)
        objective_add_known(seeds->objective, run, id);
    /* It ran ahead of the queue, so its coverage now counts as known, and an entry must hold it. */
    else if (news->coverage != NOVELTY_NONE)
        calibration_hold(seeds->calibration, run,
                         &(struct origin){.parent = NO_PARENT, .operation = "mended"}, 1, true);
}

static void count_turn(struct seeds *seeds, const struct seed *seed) {
    seeds->tally.first_run += seed->kind <= SEED_NEW;
    seeds->tally.entries_left -= seed->kind == SEED_ENTRY;
}

static void on_result(void *context, const struct exec_result *run, uint64_t index,
                      const struct news *news) {
    struct seeds *seeds = context;
    struct seed *seed = &seeds->list.items[index];
    seed->inputs_left -= seed->inputs_left > 0;
    seed->has_crashed |= run->outcome == EXEC_CRASH;
    if (!seed->inputs_left)
        count_turn(seeds, seed);
    if (run->at_exit && run->outcome != EXEC_OK)
        return;
    if (seed->kind == SEED_CRASH)
        judge_crash(seeds, seed->id, run, news);
    else if (seed->kind == SEED_ENTRY)
        judge_entry(seeds, seed->id, run, news);
    else
        judge_seed(seeds, seed, run, news);
    /* One that crashes stays new, so that it runs first again and is queued once it is mended. */
    if (seed->kind == SEED_NEW && !seed->inputs_left && !seed->has_crashed) {
        seeds->read =
            grow(seeds->read, &seeds->read_capacity, seeds->read_count + 1, sizeof(uint64_t));
        seeds->read[seeds->read_count++] = seed->hash;
    }
}

static void add_sessions(struct seeds *seeds, size_t index, struct bytes file) {
    const struct engine *engine = seeds->engine;
    struct seed *seed = &seeds->list.items[index];
    struct sessions sessions = import_sessions(
        file, &(struct import_request){.endpoint = engine->options->target.net,
                                       .is_client = exec_info(engine->executor)->net.is_client,
                                       .max_size = evaluator_max_size(engine->evaluator)});
    for (size_t i = 0; i < sessions.remarks.count && seed->kind != SEED_CHECK; i++)
        if (seeds->notes++ < NOTE_LIMIT)
            note(sessions.count ? "The seed '%s' %s" : "Skipping '%s', which %s", seed->path,
                 sessions.remarks.items[i]);
    seeds->unreadable += !sessions.count && seed->kind != SEED_CHECK;
    seed->inputs_left = (uint32_t)sessions.count;
    if (!sessions.count)
        count_turn(seeds, seed);
    for (size_t i = 0; i < sessions.count; i++)
        evaluator_add(engine->evaluator, sessions.items[i].session, index);
    sessions_free(&sessions);
}

static void add_file(struct seeds *seeds, size_t index) {
    const struct engine *engine = seeds->engine;
    struct seed *seed = &seeds->list.items[index];
    const char *path =
        seed->path ? seed->path
                   : output_path(engine->output,
                                 seed->kind == SEED_CRASH ? SHELF_CRASHES : SHELF_QUEUE, seed->id);
    size_t size = 0;
    /* What is on a shelf is a session already, whatever it looks like. */
    bool cut = false, is_imported = seed->path && engine->options->target.net.transport;
    size_t limit =
        is_imported ? seed_list_file_limit(engine->options) : evaluator_max_size(engine->evaluator);
    uint8_t *data = path ? file_read(path, limit, &size, &cut) : NULL;
    if (path && seed->kind != SEED_CHECK) {
        if (!data && seeds->notes++ < NOTE_LIMIT)
            note("Skipping '%s', which cannot be read: %s.", path, strerror(errno));
        seeds->unreadable += !data;
        seeds->empty += data && !size && seed->kind != SEED_CRASH;
        seeds->cut += cut && !is_imported;
    }
    if (data && (size || seed->kind == SEED_CRASH)) {
        seed->hash = index_hash((struct bytes){data, size});
        if (is_imported)
            add_sessions(seeds, index, (struct bytes){data, size});
        else
            evaluator_add(engine->evaluator, (struct bytes){data, size}, index);
    } else {
        count_turn(seeds, seed);
    }
    free(data);
}

static void begin(struct seeds *seeds, evaluator_listener *listen, bool check_only) {
    evaluator_begin(seeds->engine->evaluator, &(struct attempt){.operation = "seeds",
                                                                .activity = ACTIVITY_SEEDS,
                                                                .flags = EXEC_REPORT_ALL,
                                                                .check_only = check_only,
                                                                .listen = listen,
                                                                .context = seeds});
}

/* Between batches, when the seeds that ran are in the queue's folder. */
static void record_read(struct seeds *seeds) {
    if (seeds->read_count)
        seed_list_mark_read(seeds->engine->output, seeds->read, seeds->read_count);
    seeds->read_count = 0;
}

static void run_first(struct seeds *seeds) {
    struct evaluator *evaluator = seeds->engine->evaluator;
    begin(seeds, on_result, false);
    for (size_t i = 0; i < seeds->list.first && !evaluator_stopped(evaluator); i++) {
        add_file(seeds, i);
        record_read(seeds);
    }
    evaluator_end(evaluator);
    record_read(seeds);
    if (seeds->tally.first_run == seeds->tally.first || !evaluator_stopped(evaluator))
        seed_list_mark_done(seeds->engine->output);
}

static bool has_backlog(const struct seeds *seeds) {
    return seeds->next < seeds->list.count && !evaluator_stopped(seeds->engine->evaluator);
}

/* One input at a time, since nothing tells how long the next will take. */
static void run_next(struct seeds *seeds) {
    begin(seeds, on_result, seeds->list.items[seeds->next].kind == SEED_CHECK);
    add_file(seeds, seeds->next++);
    evaluator_end(seeds->engine->evaluator);
}

static void run_backlog(struct seeds *seeds, uint64_t end_ns) {
    const struct engine *engine = seeds->engine;
    while (has_backlog(seeds) &&
           (clock_now(engine->clock) < end_ns || !queue_counts(engine->queue)->usable))
        run_next(seeds);
}

/* When one part in so many of a job's remaining time will be over. */
static uint64_t end_of_part(const struct engine *engine, uint64_t parts) {
    uint64_t now_ns = clock_now(engine->clock),
             limit_ns = engine->options->stop.after_ms * NS_PER_MS;
    return shares_time(engine->options) && !engine->clock->counting
               ? now_ns + (limit_ns - MIN(now_ns, limit_ns)) / parts
               : UINT64_MAX;
}

static void run_urgent(struct seeds *seeds) {
    uint64_t end_ns = end_of_part(seeds->engine, URGENT_PARTS);
    while (seeds->next < seeds->list.first + seeds->urgent && has_backlog(seeds) &&
           clock_now(seeds->engine->clock) < end_ns)
        run_next(seeds);
}

static void on_start_result(void *context, const struct exec_result *run, uint64_t tag,
                            const struct news *news) {
    (void)tag;
    struct seeds *seeds = context;
    struct origin origin = {.seed_name = "start", .parent = NO_PARENT, .new_edge = true};
    if (vet(seeds, run, origin.seed_name, &origin, news))
        calibration_hold(seeds->calibration, run, &origin, 1, true);
}

static void run_start(struct seeds *seeds, const char *text) {
    begin(seeds, on_start_result, false);
    evaluator_add(seeds->engine->evaluator, text_bytes(text), 0);
    evaluator_end(seeds->engine->evaluator);
}

static void on_check_result(void *context, const struct exec_result *run, uint64_t tag,
                            const struct news *news) {
    (void)tag, (void)news;
    const char *name = run->input.size ? "warm-up" : "empty";
    if (!run->at_exit)
        keep_if_fault(context, run, &(struct origin){.seed_name = name, .parent = NO_PARENT});
}

/* No mutant is empty, and a fault in a process's warm-up is blamed on no input. */
static void check_unfuzzed_inputs(struct seeds *seeds) {
    static const char *const inputs[] = {"", SP_WARM_UP_INPUT};
    const struct mutation_options *sizes = &seeds->engine->options->mutation;
    begin(seeds, on_check_result, true);
    /* The harness may count on the lengths that the user has promised it. */
    for (size_t i = 0; i < ARRAY_LEN(inputs); i++)
        if (MAX(strlen(inputs[i]), 1) >= sizes->min_size)
            evaluator_add(seeds->engine->evaluator, text_bytes(inputs[i]), 0);
    evaluator_end(seeds->engine->evaluator);
}

static char *explain_no_seeds(const struct seeds *seeds) {
    const struct options *options = seeds->engine->options;
    const char *cure = "Put at least one small, valid input there, as in: echo a > seeds/a";
    if (options->explore_crashes)
        cure = "-C explores crashes, so give it inputs that crash the target.";
    else if (seeds->tally.crashed)
        cure = "Add a seed that runs to a clean end. If none does, run the target by hand to see "
               "why, and check -m.";
    else if (seeds->tally.slow && options->target.net.transport)
        cure = "Raise -t. To see how far a session gets, run it with afl-sp-replay.";
    else if (seeds->tally.slow)
        cure = "Raise -t, or check that the target reads stdin or is given @@. Threads that it "
               "starts before the first input need AFL_EARLY_FORKSERVER=1.";
    const struct string_list *dirs = &options->seeds.dirs;
    return xformat("No usable seed in '%s': %zu crashed%s, %zu timed out, %zu are empty, %zu "
                   "unreadable.\n  %s",
                   dirs->count ? dirs->items[0] : output_dir(seeds->engine->output),
                   seeds->tally.crashed,
                   exec_info(seeds->engine->executor)->checked ? " or exited" : "",
                   seeds->tally.slow, seeds->empty, seeds->unreadable, cure);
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

static void sum_up(const struct seeds *seeds) {
    const struct engine *engine = seeds->engine;
    if (!seeds->saw_hits && !engine->options->target.uninstrumented)
        explain_no_hits(engine);
    if (seeds->notes > NOTE_LIMIT)
        note("%zu more inputs were left out for such reasons.", seeds->notes - NOTE_LIMIT);
    if (seeds->empty)
        note("Empty seeds were skipped: %zu.", seeds->empty);
    if (seeds->cut)
        note("Seeds cut to the limit of %zu bytes (-G): %zu.",
             evaluator_max_size(engine->evaluator), seeds->cut);
}

static uint32_t fitting_timeout(const struct seeds *seeds) {
    uint64_t mean_ns = seeds->total_ns / MAX(seeds->tally.usable, 1);
    return MAX(MAX(5 * mean_ns, 2 * seeds->slowest_ns) / NS_PER_MS, LEAST_TIMEOUT_MS);
}

char *seeds_run(struct seeds *seeds) {
    /* For a job that has no seed, or none of use: text, a lone byte, and binary. */
    static const char *const starts[] = {"start 1\n", "0", "\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1\1"};
    const struct engine *engine = seeds->engine;
    const struct options *options = engine->options;
    const struct queue_counts *queue = queue_counts(engine->queue);
    run_urgent(seeds);
    run_first(seeds);
    if (options->ci && exec_info(engine->executor)->harness)
        check_unfuzzed_inputs(seeds);
    run_backlog(seeds, end_of_part(engine, BACKLOG_PARTS));
    for (size_t i = 0; i < ARRAY_LEN(starts) && options->ci && !queue->usable; i++)
        run_start(seeds, starts[i]);
    if (evaluator_stopped(engine->evaluator))
        return NULL;
    if (!queue->usable)
        return explain_no_seeds(seeds);
    sum_up(seeds);
    objective_fit_timeout(seeds->objective, fitting_timeout(seeds));
    seeds->backlog_due_ns = clock_now(engine->clock) + 1;
    return NULL;
}

const struct seed_tally *seeds_tally(const struct seeds *seeds) {
    return &seeds->tally;
}

struct bytes seeds_take_bad_one(struct seeds *seeds) {
    struct bytes input = seeds->bad_one;
    seeds->bad_one = (struct bytes){0};
    return input;
}

static bool backlog_is_due(void *self) {
    const struct seeds *seeds = self;
    return has_backlog(seeds) && clock_now(seeds->engine->clock) >= seeds->backlog_due_ns;
}

static void take_backlog_turn(void *self, uint64_t budget_ns) {
    struct seeds *seeds = self;
    uint64_t start_ns = clock_now(seeds->engine->clock);
    /* The others' turns may have been far longer than they were meant to be. */
    run_backlog(seeds,
                start_ns + budget_ns + (start_ns - seeds->backlog_due_ns) / (BACKLOG_PARTS - 1));
    uint64_t end_ns = clock_now(seeds->engine->clock);
    seeds->backlog_due_ns = end_ns + (BACKLOG_PARTS - 1) * (end_ns - start_ns);
}

struct stage backlog_stage(const struct engine *engine) {
    return (struct stage){STAGE_ON_DEMAND, backlog_is_due, take_backlog_turn,
                          .self = engine->seeds};
}
