/* Batches are laid one after another in the shared file, where they stay as the
 * history of the process that ran them. When the room is used up that process is
 * replaced, so whatever led to a crash can always be told. */
#include "sp_engine/exec/exec.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_engine/exec/input_watch.h"
#include "sp_engine/exec/native.h"
#include "sp_engine/exec/net_advice.h"
#include "sp_engine/exec/serial.h"

#include <string.h>

#define HISTORY_BYTES (16U << 20)
#define BATCH_BYTES (256U << 10) /* Small enough to stay in cache until it is run. */
#define INPUT_SIZE_LIMIT (1U << 30)
#define TIME_PER_EXITS 50
#define SURVEY_MS 3000
#define SHORTEST_START_TIMEOUT_MS 10000

struct executor {
    struct exec_config config;
    struct exec_info info;
    struct launch *launch;
    struct region region;
    struct native *native; /* One of these two. */
    struct serial *serial;

    uint32_t first, end; /* The batch, among the region's inputs. */
    uint32_t first_byte, end_byte;
    bool needs_new_process;
    size_t token_bytes;
    uint64_t opened_ns;
    uint64_t exits_ns; /* Spent on exits of processes whose history was full. */

    const struct job *job; /* While one runs. */
    struct bytes *history;
    size_t history_room;
};

/* What the target's own mutator made of a batch. */
struct mutants {
    uint8_t *bytes;
    size_t size, room;
    uint32_t count, ends[EXEC_BATCH_LIMIT];
    bool failed;
};

static struct exec_config with_defaults(struct exec_config config) {
    if (!config.max_input_size)
        config.max_input_size = 1 << 20;
    if (config.max_input_size > INPUT_SIZE_LIMIT)
        die("Inputs of %zu bytes are too long.\n  The limit is 1 GiB.", config.max_input_size);
    if (!config.timeout_ms)
        config.timeout_ms = 1000;
    if (!config.start_timeout_ms)
        config.start_timeout_ms =
            MIN(MAX(10 * (uint64_t)config.timeout_ms, SHORTEST_START_TIMEOUT_MS), UINT32_MAX);
    if (!config.kill_signal)
        config.kill_signal = SIGKILL;
    return config;
}

/* A script or a loader may hide one of our targets, so it is tried as one first. */
static bool open_backend(struct executor *ex) {
    const struct exec_config *config = &ex->config;
    const struct program *program = launch_program(ex->launch);
    ex->info.persistent = program->persistent && !config->net.transport;
    ex->info.deferred = program->deferred && !config->net.transport;
    ex->info.other_abi = program->other_abi;
    if (!config->uninstrumented && !config->no_fork_server &&
        !(config->net.transport && program->harness) &&
        (program->native || !program->instrumented)) {
        ex->native = native_open((struct link){config, ex->launch, &ex->region}, &ex->info);
        ex->info.native = ex->native != NULL;
        if (ex->native || program->native)
            return ex->info.native;
    }
    if (config->net.transport)
        net_advice_refuse_build(config, program);
    ex->serial = serial_open(config, ex->launch, &ex->info);
    return ex->serial != NULL;
}

struct executor *exec_open(const struct exec_config *config) {
    struct executor *ex = xcalloc(1, sizeof *ex);
    ex->config = with_defaults(*config);
    ex->opened_ns = monotonic_ns();
    ex->launch = launch_open(&ex->config);
    ex->region = region_open(HISTORY_BYTES + BATCH_BYTES + ex->config.max_input_size);
    if (!open_backend(ex)) {
        exec_close(ex);
        return NULL;
    }
    ex->info.harness = launch_program(ex->launch)->harness;
    ex->info.leak_checks = launch_leak_checks(ex->launch);
    return ex;
}

char *exec_survey(const struct exec_config *config) {
    struct exec_config survey = with_defaults(*config);
    survey.net.transport = SP_SURVEY;
    survey.real_files = true; /* It has had them so far. */
    survey.show_output = false;
    survey.start_timeout_ms = SURVEY_MS;
    struct region region = region_open(0);
    struct link link = {&survey, launch_open(&survey), &region};
    link_start(&link);
    launch_close(link.launch);
    struct sp_net_report report = net_advice_check(&region.shared->work.net);
    region_close(&region);
    return net_advice_suggest(config, &report);
}

void exec_close(struct executor *ex) {
    if (!ex)
        return;
    native_close(ex->native);
    serial_close(ex->serial);
    launch_close(ex->launch);
    region_close(&ex->region);
    free(ex->history);
    free(ex);
}

const struct exec_info *exec_info(const struct executor *ex) {
    return &ex->info;
}

void exec_set_timeout(struct executor *ex, uint32_t timeout_ms) {
    ex->config.timeout_ms = timeout_ms;
}

enum rewind_setting exec_rewind_setting(const struct executor *ex) {
    return ex->native ? native_rewinding(ex->native)->setting : REWIND_OFF;
}

void exec_limit_rewinding(struct executor *ex, enum rewind_setting most) {
    if (ex->native)
        rewinding_limit(native_rewinding(ex->native), most);
}

void exec_restart(struct executor *ex) {
    if (ex->native)
        native_restart(ex->native);
    else
        serial_restart(ex->serial);
}

uint8_t *exec_reserve(struct executor *ex, size_t capacity) {
    if (ex->end - ex->first == (ex->config.before_run ? 1 : EXEC_BATCH_LIMIT) ||
        ex->end_byte - ex->first_byte > BATCH_BYTES || capacity > ex->config.max_input_size)
        return NULL;
    return ex->region.shared->input_bytes + ex->end_byte;
}

void exec_commit(struct executor *ex, size_t size) {
    ex->region.shared->control.inputs[ex->end++] = (struct sp_input){ex->end_byte, size};
    ex->end_byte += size;
}

bool exec_add(struct executor *ex, struct bytes input) {
    size_t size = MIN(input.size, ex->config.max_input_size);
    uint8_t *room = exec_reserve(ex, size);
    if (!room)
        return false;
    if (size)
        memcpy(room, input.data, size);
    exec_commit(ex, size);
    return true;
}

static bool history_is_full(const struct executor *ex) {
    return ex->end_byte > HISTORY_BYTES || ex->end > SP_INPUT_LIMIT - EXEC_BATCH_LIMIT;
}

/* Keeps the batch's inputs up to `kept` as history, and begins an empty batch. */
static void close_batch(struct executor *ex, uint32_t kept, bool process_ended) {
    if (kept < ex->end)
        ex->end_byte = ex->region.shared->control.inputs[kept].offset;
    ex->end = kept;
    if (!ex->info.persistent || process_ended || history_is_full(ex)) {
        ex->end = ex->end_byte = 0;
        ex->needs_new_process = true;
    }
    ex->first = ex->end;
    ex->first_byte = ex->end_byte;
}

/* Returns where the job stopped. */
static uint32_t run_job(struct executor *ex, struct job job) {
    job.region = &ex->region;
    job.first = job.next = ex->first;
    job.end = ex->end;
    job.flags |= ex->needs_new_process ? SP_RUN_NEW_PROCESS : 0;
    ex->job = &job;
    bool watched = ex->config.before_run && job.first < job.end && !(job.flags & SP_RUN_MUTATE);
    if (watched)
        ex->config.before_run(ex->config.context, job_input(&job, job.first));
    if (ex->native)
        native_run(ex->native, &job);
    else
        serial_run(ex->serial, &job);
    ex->job = NULL;
    if (watched)
        ex->config.after_run(ex->config.context);
    ex->needs_new_process = job.flags & SP_RUN_NEW_PROCESS;
    ex->info.peak_rss = MAX(ex->info.peak_rss, launch_peak_rss(ex->launch));
    return job.next;
}

static uint32_t run_flags(unsigned flags) {
    if (flags & EXEC_TRANSCRIBE)
        flags |= EXEC_REPORT_ALL | EXEC_WHOLE;
    if (flags & EXEC_FOCUS)
        flags |= EXEC_LOG_COMPARES;
    return (flags & (EXEC_REPORT_ALL | EXEC_TRACE | EXEC_LOG_COMPARES) ? SP_RUN_REPORT_ALL : 0) |
           (flags & EXEC_TRACE ? SP_RUN_TRACE : 0) |
           (flags & EXEC_LOG_COMPARES ? SP_RUN_COMPARES : 0) |
           (flags & EXEC_FOCUS ? SP_RUN_FOCUS : 0) | (flags & EXEC_FORGIVE ? SP_RUN_FORGIVE : 0) |
           (flags & EXEC_HAZARDS ? SP_RUN_HAZARDS : 0) |
           (flags & EXEC_PATTERNS ? SP_RUN_PATTERNS : 0) |
           (flags & EXEC_THEN_EXIT ? SP_RUN_THEN_EXIT : 0) |
           (flags & (EXEC_FORKED | EXEC_FRESH) ? 0 : SP_RUN_REWIND) |
           (flags & EXEC_TRANSCRIBE ? SP_RUN_TRANSCRIBE : 0) |
           (flags & EXEC_WHOLE ? SP_RUN_WHOLE : 0) |
           (flags & EXEC_NEW_SNAPSHOT ? SP_RUN_NEW_SNAPSHOT : 0) |
           (flags & EXEC_FRESH ? SP_RUN_NEW_PROCESS | SP_RUN_NO_WARM_UP : 0);
}

/* With long inputs a process's history is full after milliseconds, and an exit takes as long. */
static bool can_afford_exit(const struct executor *ex, uint64_t now_ns) {
    return ex->exits_ns <= (now_ns - ex->opened_ns) / TIME_PER_EXITS;
}

size_t exec_run(struct executor *ex, unsigned flags, exec_callback *on_result, void *context) {
    bool is_last = ex->info.judges_exits && history_is_full(ex);
    uint64_t began_ns = is_last ? monotonic_ns() : 0;
    if (is_last && can_afford_exit(ex, began_ns))
        flags |= EXEC_THEN_EXIT;
    uint32_t stop =
        run_job(ex, (struct job){.flags = run_flags(flags),
                                 .sample = flags & EXEC_REPORT_FIRST ? ex->first : SP_NO_SAMPLE,
                                 .is_patient = flags & EXEC_PATIENT,
                                 .on_result = on_result,
                                 .context = context});
    if (is_last && flags & EXEC_THEN_EXIT)
        ex->exits_ns += monotonic_ns() - began_ns;
    ex->info.lost_processes += stop < ex->end || (is_last && !(flags & EXEC_THEN_EXIT));
    size_t count = stop - ex->first;
    ex->info.executions += count;
    if (ex->config.net.transport)
        net_advice_update(&ex->info.net, &ex->region.shared->work.net);
    close_batch(ex, stop, flags & EXEC_THEN_EXIT);
    if (ex->config.pulse.beat)
        ex->config.pulse.beat(ex->config.pulse.listener, count);
    return count;
}

bool exec_has_input_path(const struct executor *ex) {
    return launch_input(ex->launch)->path;
}

bool exec_reads_input(struct executor *ex, struct bytes input) {
    if (ex->config.net.transport)
        return ex->info.net.has_read;
    if (ex->info.shared_input)
        return true;
    /* Another executor may have replaced the file, so a first run makes it anew. */
    exec_add(ex, input);
    exec_run(ex, EXEC_FORKED, NULL, NULL);
    struct input_watch watch = input_watch_begin(launch_input(ex->launch));
    exec_add(ex, input);
    bool ran = exec_run(ex, EXEC_FORKED, NULL, NULL);
    return input_watch_end(&watch) || !ran;
}

const struct sp_transcript *exec_transcript(struct executor *ex) {
    return region_transcript(&ex->region);
}

size_t exec_history(struct executor *ex, const struct bytes **inputs) {
    const struct job *job = ex->job;
    size_t count = 0;
    if (job && job->process_first <= job->current) {
        ex->history = grow(ex->history, &ex->history_room, job->current - job->process_first + 1,
                           sizeof *ex->history);
        if (job->warmed_up)
            ex->history[count++] =
                (struct bytes){(const uint8_t *)SP_WARM_UP_INPUT, strlen(SP_WARM_UP_INPUT)};
        for (uint32_t number = job->process_first; number < job->current; number++)
            ex->history[count++] = job_input(job, number);
    }
    *inputs = ex->history;
    return count;
}

void exec_set_seen(struct executor *ex, uint32_t index, uint8_t classes) {
    region_set_seen(&ex->region, index, classes);
}

void exec_set_known_cells(struct executor *ex, enum sp_cell_source source,
                          const struct sp_cell_best *cells, size_t count) {
    region_set_cells(&ex->region, source, cells, count);
}

void exec_set_plan(struct executor *ex, const struct sp_plan *plan,
                   const struct sp_armed_site *sites, size_t site_count) {
    region_set_plan(&ex->region, plan, sites, site_count);
}

void exec_set_focus(struct executor *ex, uint32_t place) {
    ex->region.shared->control.focus = place;
}

void exec_set_checksums(struct executor *ex, const uint32_t *places, size_t count) {
    struct sp_control *control = &ex->region.shared->control;
    control->checksum_count = MIN(count, SP_CHECKSUM_LIMIT);
    memcpy(control->checksums, places, control->checksum_count * sizeof *places);
}

struct exec_unit exec_unit(struct executor *ex, uint32_t index) {
    return region_unit(&ex->region, index);
}

uint32_t exec_source_size(const struct executor *ex) {
    return region_source_size(&ex->region);
}

struct bytes exec_source(const struct executor *ex) {
    return region_source(&ex->region);
}

bool exec_took_edge_outside_runs(const struct executor *ex, uint32_t edge) {
    return edge < SP_STATE_BASE && ex->region.shared->work.outside_runs[edge];
}

bool exec_condition(const struct executor *ex, uint32_t index, struct sp_condition *condition) {
    return region_condition(&ex->region, index, condition);
}

struct bytes exec_offered_tokens(const struct executor *ex) {
    return ex->serial ? serial_offered_tokens(ex->serial) : (struct bytes){0};
}

bool exec_lend_token(struct executor *ex, struct bytes token) {
    struct sp_loans *loans = &ex->region.shared->control.loans;
    if (token.size > UINT8_MAX || ex->token_bytes + token.size + 2 > sizeof loans->tokens)
        return false;
    uint8_t *at = loans->tokens + ex->token_bytes;
    *at = (uint8_t)token.size;
    *(uint8_t *)mempcpy(at + 1, token.data, token.size) = 0;
    ex->token_bytes += 1 + token.size;
    return true;
}

bool exec_lend_compare(struct executor *ex, const struct sp_compare *compare) {
    struct sp_loans *loans = &ex->region.shared->control.loans;
    if (loans->compare_count == SP_LENT_COMPARES)
        return false;
    loans->compares[loans->compare_count++] = *compare;
    return true;
}

void exec_recall_loans(struct executor *ex) {
    struct sp_loans *loans = &ex->region.shared->control.loans;
    ex->token_bytes = loans->compare_count = loans->tokens[0] = 0;
}

/* An input on which the mutator fails, or gives nothing, stays as it was. */
static bool keep_mutant(void *context, const struct exec_result *result) {
    struct mutants *mutants = context;
    mutants->failed |= result->outcome != EXEC_OK;
    mutants->bytes =
        grow(mutants->bytes, &mutants->room, mutants->size + result->input.size + 1, 1);
    memcpy(mutants->bytes + mutants->size, result->input.data, result->input.size);
    mutants->size += result->input.size;
    mutants->ends[mutants->count++] = mutants->size;
    return mutants->size < HISTORY_BYTES;
}

/* Mutants may fill several batches, but the caller knows of one. */
struct relay {
    exec_callback *on_result;
    void *context;
    uint32_t offset;
    bool wanted;
};

static bool relay_result(void *context, const struct exec_result *result) {
    struct relay *relay = context;
    struct exec_result renumbered = *result;
    renumbered.index += relay->offset;
    relay->wanted = !relay->on_result || relay->on_result(relay->context, &renumbered);
    return relay->wanted;
}

static size_t run_mutants(struct executor *ex, unsigned flags, const struct mutants *mutants,
                          struct relay relay) {
    uint32_t added = 0;
    while (added < mutants->count && added == relay.offset && relay.wanted) {
        for (; added < mutants->count; added++) {
            uint32_t start = added ? mutants->ends[added - 1] : 0;
            if (!exec_add(ex, (struct bytes){mutants->bytes + start, mutants->ends[added] - start}))
                break;
        }
        relay.offset += exec_run(ex, flags, relay_result, &relay);
    }
    return relay.offset;
}

/* The mutants are fetched first and then run like any others, so that the target
 * cannot change them, and the history holds what really ran. */
size_t exec_run_mutated(struct executor *ex, unsigned flags, uint64_t seed, size_t max_size,
                        exec_callback *on_result, void *context) {
    if (!ex->info.custom_mutator)
        return exec_run(ex, flags, on_result, context);
    struct mutants mutants = {0};
    run_job(ex, (struct job){.flags = SP_RUN_MUTATE | SP_RUN_REPORT_ALL,
                             .sample = SP_NO_SAMPLE,
                             .mutant_limit =
                                 MIN(MIN(max_size, ex->config.max_input_size), SP_MUTANT_LIMIT),
                             .mutation_seed = seed,
                             .on_result = keep_mutant,
                             .context = &mutants});
    ex->needs_new_process |= mutants.failed;
    ex->info.mutator_failed |= mutants.failed;
    close_batch(ex, ex->first, false);
    size_t count = run_mutants(ex, flags, &mutants, (struct relay){on_result, context, 0, true});
    free(mutants.bytes);
    return count;
}
