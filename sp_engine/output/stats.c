#include "sp_engine/output/stats.h"

#include "sp_base/alloc.h"
#include "sp_base/version.h"
#include "sp_engine/output/disk.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KEY "%-17s : "
#define TEXT_LIMIT 4096
#define NUMBER_DIGITS_LIMIT 15 /* Keeps sums and products of what is read in range. */
#define ABSENT UINT64_MAX

struct counter {
    const char *key, *classic_key;
    uint64_t value;
};

static void put_counters(FILE *out, const struct counter *counters, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fprintf(out, KEY "%" PRIu64 "\n", counters[i].key, counters[i].value);
        if (counters[i].classic_key)
            fprintf(out, KEY "%" PRIu64 "\n", counters[i].classic_key, counters[i].value);
    }
}

/* afl-whatsup runs each value as shell code in double quotes, afl-plot puts the
 * banner in HTML, and FuzzBench splits a line at every ": ". */
static void put_inert(FILE *out, const char *text) {
    for (size_t i = 0; text[i] && i < TEXT_LIMIT; i++) {
        unsigned char byte = (unsigned char)text[i];
        bool splits = byte == ':' && (text[i + 1] == ' ' || !text[i + 1]);
        fputc(byte < ' ' || byte > '~' || splits || strchr("\"'$`\\<>&", byte) ? '_' : byte, out);
    }
}

static void put_progress(FILE *out, const struct status *status) {
    const struct totals *totals = &status->totals;
    uint64_t now = (uint64_t)time(NULL), start = now - MIN(now, totals->run_ms / 1000);
    uint64_t other_ms = status->calibration_ms + status->trim_ms + status->sync_ms;
    /* afl-whatsup divides by execs_done and by the corpus count. */
    const struct counter counters[] = {
        {"start_time", NULL, start},
        {"last_update", NULL, now},
        {"run_time", NULL, totals->run_ms / 1000},
        {"fuzzer_pid", NULL, (uint64_t)getpid()},
        {"cycles_done", NULL, totals->cycles},
        {"cycles_wo_finds", NULL, totals->cycles_without_finds},
        {"time_wo_finds", NULL, now - MIN(now, MAX(totals->last_find, start))},
        {"fuzz_time", NULL, (totals->run_ms - MIN(totals->run_ms, other_ms)) / 1000},
        {"calibration_time", NULL, status->calibration_ms / 1000},
        {"cmplog_time", NULL, status->compare_ms / 1000},
        {"sync_time", NULL, status->sync_ms / 1000},
        {"trim_time", NULL, status->trim_ms / 1000},
        {"execs_done", NULL, MAX(totals->executions, 1)},
        {"corpus_count", "paths_total", MAX(status->queue_size, 1)},
        {"corpus_favored", "paths_favored", status->favoured},
        {"corpus_found", "paths_found", totals->found},
        {"corpus_imported", "paths_imported", totals->imported},
        {"corpus_variable", "variable_paths", status->unstable_entries},
        {"max_depth", NULL, status->max_depth},
        {"cur_item", "cur_path", status->current_entry},
        {"pending_favs", NULL, status->pending_favoured},
        {"pending_total", NULL, status->pending},
        {"saved_crashes", "unique_crashes", status->saved_crashes},
        {"saved_hangs", "unique_hangs", status->saved_hangs},
        {"total_tmout", NULL, status->total_timeouts},
        {"last_find", "last_path", totals->last_find},
        {"last_crash", NULL, totals->last_crash},
        {"last_hang", NULL, totals->last_hang},
        {"execs_since_crash", NULL,
         totals->executions - MIN(totals->executions, totals->executions_at_crash)},
        {"exec_timeout", NULL, status->timeout_ms},
        {"slowest_exec_ms", NULL, totals->slowest_ms},
        {"peak_rss_mb", NULL, status->target.peak_rss >> 20},
        {"edges_found", NULL, status->edges_found},
        {"total_edges", NULL, status->target.edge_count},
        {"var_byte_count", NULL, status->unstable_edges},
        {"auto_dict_entries", NULL, status->learnt_tokens},
        /* Parts of AFL++ that are not here, for scripts that expect the keys. */
        {"havoc_expansion", NULL, 0},
        {"testcache_size", NULL, 0},
        {"testcache_count", NULL, 0},
        {"testcache_evict", NULL, 0},
        {"sp_run_ms", NULL, totals->run_ms},
        {"sp_most_edges", NULL, totals->edge_record.edges},
        {"sp_last_edge_ms", NULL, totals->edge_record.set_ms},
        {"sp_sync_ms", NULL, status->sync_ms},
        {"sp_inference_ms", NULL, status->inference_ms},
        {"sp_checkpoint_ms", NULL, status->checkpoint_ms},
        {"sp_epoch", NULL, status->epoch},
        {"sp_variables", NULL, status->variables},
        {"sp_cells", NULL, status->cells},
        {"sp_checksums", NULL, status->checksums},
        {"sp_sanitizer_execs", NULL, status->inspected},
        {"sp_rewound_execs", NULL, status->target.rewound_runs},
        {"sp_resumed_execs", NULL, status->target.resumed_runs},
    };
    put_counters(out, counters, ARRAY_LEN(counters));
}

static int bound_cpu(void) {
    cpu_set_t cpus;
    bool bound = sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) == 1;
    return bound ? sched_getcpu() : -1;
}

static void put_description(FILE *out, const struct options *options,
                            const struct exec_info *target) {
    fprintf(out, KEY "%d\n" KEY, "cpu_affinity", bound_cpu(), "afl_banner");
    put_inert(out, options->output.banner);
    fprintf(out, "\n" KEY "sp" AFL_SP_VERSION "\n", "afl_version");
    bool blind = options->target.uninstrumented;
    bool plain = !(blind || options->explore_crashes || target->persistent || target->deferred ||
                   target->shared_input);
    fprintf(out, KEY "%s%s%s%s%s%s\n", "target_mode", blind ? "non_instrumented " : "",
            options->explore_crashes ? "crash " : "", target->persistent ? "persistent " : "",
            target->shared_input ? "shmem_testcase " : "", target->deferred ? "deferred " : "",
            plain ? "default" : "");
    fprintf(out, KEY "%s\n", "sp_exec_mode", status_mode(target));
    fprintf(out, KEY, "command_line");
    for (char *const *word = options->output.command_line; *word; word++) {
        put_inert(out, *word);
        fputc(word[1] ? ' ' : '\n', out);
    }
}

void stats_write(const char *dir, const struct options *options, const struct status *status,
                 double recent_speed) {
    struct draft draft;
    FILE *out = draft_begin(&draft);
    put_progress(out, status);
    fprintf(out, KEY "%.2f\n", "execs_per_sec",
            per_second(status->totals.executions, status->totals.run_ms));
    fprintf(out, KEY "%.2f\n", "execs_ps_last_min", recent_speed);
    fprintf(out, KEY "%.2f%%\n", "stability", status_stability(status));
    fprintf(out, KEY "%.2f%%\n", "bitmap_cvg", status_coverage(status));
    fprintf(out, KEY "%.2f\n", "sp_mean_input", status->mean_input_size);
    put_description(out, options, &status->target);
    draft_replace(&draft, dir, "fuzzer_stats");
}

static uint64_t number_at(const char *text, const char *key, uint64_t fallback) {
    size_t length = strlen(key);
    for (const char *at = text; (at = strstr(at, key)); at += length) {
        const char *value = at + length + strspn(at + length, " ");
        if ((at != text && at[-1] != '\n') || *value != ':')
            continue;
        value += 1 + strspn(value + 1, " ");
        size_t digits = strspn(value, "0123456789");
        if (digits && digits <= NUMBER_DIGITS_LIMIT && value[digits] == '\n')
            return strtoull(value, NULL, 10);
    }
    return fallback;
}

/* Where our keys are missing, the last queue entry is the latest that may have had a new edge. */
static struct edge_record parse_edge_record(const char *text, const struct totals *totals,
                                            uint64_t update) {
    uint64_t idle_ms = (update - MIN(update, totals->last_find)) * 1000;
    return (struct edge_record){
        .edges = number_at(text, "sp_most_edges", number_at(text, "edges_found", 0)),
        .edge_count = number_at(text, "total_edges", 0),
        .set_ms = number_at(text, "sp_last_edge_ms", totals->run_ms - MIN(totals->run_ms, idle_ms)),
    };
}

bool stats_parse(struct bytes bytes, struct totals *totals) {
    char *text = must(strndup((const char *)bytes.data, MIN(bytes.size, STATS_SIZE_LIMIT)));
    uint64_t start = number_at(text, "start_time", ABSENT);
    uint64_t update = number_at(text, "last_update", 0);
    uint64_t seconds = number_at(text, "run_time", update - MIN(update, start));
    uint64_t executions = number_at(text, "execs_done", 0);
    uint64_t since_crash = number_at(text, "execs_since_crash", ABSENT);
    *totals = (struct totals){
        .run_ms = number_at(text, "sp_run_ms", seconds * 1000),
        .executions = executions,
        .cycles = number_at(text, "cycles_done", 0),
        .cycles_without_finds = number_at(text, "cycles_wo_finds", 0),
        .found = number_at(text, "corpus_found", number_at(text, "paths_found", 0)),
        .imported = number_at(text, "corpus_imported", number_at(text, "paths_imported", 0)),
        .last_find = number_at(text, "last_find", number_at(text, "last_path", 0)),
        .last_crash = number_at(text, "last_crash", 0),
        .last_hang = number_at(text, "last_hang", 0),
        .executions_at_crash = executions - MIN(executions, since_crash),
        .slowest_ms = number_at(text, "slowest_exec_ms", 0),
    };
    totals->edge_record = parse_edge_record(text, totals, update);
    free(text);
    return start != ABSENT && update && executions && since_crash != ABSENT;
}

bool stats_load(const char *dir, struct totals *totals) {
    char *path = xformat("%s/fuzzer_stats", dir);
    size_t size;
    uint8_t *text = file_read(path, STATS_SIZE_LIMIT, &size, NULL);
    bool whole = stats_parse(text ? (struct bytes){text, size} : text_bytes(""), totals);
    free(text);
    free(path);
    return whole;
}
