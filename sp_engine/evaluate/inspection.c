#include "sp_engine/evaluate/inspection.h"

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"

/* How much slower than the plain build a sanitizer's may be. */
#define SLOWDOWN_ALLOWED 10
#define USUAL_SLOWDOWN 4

struct inspection {
    struct clock *clock;
    uint64_t spent_ns, runs;

    /* Of the last check. */
    struct exec_result *run;
    struct executor *build;
    const struct bytes *history;
    size_t history_count;
    uint32_t *hits;
    size_t hit_room;

    size_t count;
    struct executor *builds[];
};

struct inspection *inspection_open(const struct options *options, const struct exec_config *main,
                                   struct clock *clock) {
    size_t count = options->sanitizer_builds.count;
    if (!count)
        return NULL;
    struct inspection *inspection = xcalloc(1, sizeof *inspection + count * sizeof(void *));
    inspection->clock = clock;
    for (; inspection->count < count; inspection->count++) {
        struct exec_config config = options_sanitizer_target(options, inspection->count, main);
        config.timeout_ms = SLOWDOWN_ALLOWED * options_hang_timeout_ms(options);
        if (!(inspection->builds[inspection->count] = exec_open(&config))) {
            inspection_close(inspection);
            return NULL;
        }
    }
    return inspection;
}

void inspection_close(struct inspection *inspection) {
    for (size_t i = 0; inspection && i < inspection->count; i++)
        exec_close(inspection->builds[i]);
    if (inspection)
        free(inspection->hits);
    free(inspection);
}

bool inspection_has_time(const struct inspection *inspection) {
    return inspection &&
           inspection->spent_ns <= clock_now(inspection->clock) / 100 * INSPECTION_SHARE;
}

/* The plain build has finished with the input, so a timeout here is only slowness. */
static bool take_crash(void *context, const struct exec_result *result) {
    struct inspection *inspection = context;
    struct exec_result *run = inspection->run;
    if (result->outcome == EXEC_CRASH && !result->at_exit) {
        run->outcome = EXEC_CRASH;
        run->signal = result->signal;
        run->exit_code = result->exit_code;
        run->death_site = result->death_site;
        run->rewound = run->in_parts = false;
        inspection->history_count = exec_history(inspection->build, &inspection->history);
        /* A run that was reported for its cells alone has no edges to tell it from other crashes.
         */
        if (!run->hit_count && result->hit_count) {
            inspection->hits = grow(inspection->hits, &inspection->hit_room, result->hit_count,
                                    sizeof *result->hits);
            run->hit_count = result->hit_count;
            run->hits = memcpy(inspection->hits, result->hits, run->hit_count * sizeof *run->hits);
        }
    }
    return true;
}

void inspection_check(struct inspection *inspection, struct exec_result *run) {
    uint64_t start_ns = clock_now(inspection->clock);
    inspection->run = run;
    inspection->history_count = 0;
    for (size_t i = 0; i < inspection->count && run->outcome == EXEC_OK; i++) {
        exec_add(inspection->build = inspection->builds[i], run->input);
        inspection->runs += exec_run(inspection->build, 0, take_crash, inspection);
        clock_count(inspection->clock, USUAL_SLOWDOWN, USUAL_SLOWDOWN * run->input.size);
    }
    inspection->spent_ns += clock_now(inspection->clock) - start_ns;
}

const struct bytes *inspection_history(const struct inspection *inspection,
                                       const struct exec_result *run, size_t *count) {
    *count = inspection && inspection->run == run ? inspection->history_count : 0;
    return *count ? inspection->history : NULL;
}

uint64_t inspection_runs(const struct inspection *inspection) {
    return inspection ? inspection->runs : 0;
}
