#include "sp_engine/tool/census.h"

#include "sp_base/fail.h"

static size_t clean_runs(const struct census *census) {
    return census->runs - census->timeouts - census->crashes;
}

static bool has_one_path(const struct census *census) {
    return census->runs > 1 && clean_runs(census) == census->runs && !census->paths_differ;
}

void census_add(struct census *census, const struct exec_result *result) {
    census->runs++;
    census->timeouts += result->outcome == EXEC_TIMEOUT;
    census->crashes += result->outcome == EXEC_CRASH;
    if (result->outcome != EXEC_OK || census->paths_differ)
        return;
    uint64_t path = 0;
    for (size_t i = 0; i < result->hit_count; i++)
        path = sp_mix(path ^ result->hits[i]);
    if (clean_runs(census) == 1)
        census->path = path;
    census->paths_differ = path != census->path;
}

static void take_empty_run(void *context, size_t number, const struct exec_result *result) {
    (void)number;
    census_add(context, result);
}

void census_require_read(const struct census *census, struct runner *runner) {
    if (!has_one_path(census))
        return;
    struct census with_empty = *census;
    runner_run_inputs(runner, &(struct bytes){(const uint8_t *)"", 0}, 1,
                      &(struct runner_job){EXEC_REPORT_ALL, take_empty_run, &with_empty, NULL});
    if (has_one_path(&with_empty))
        die("All %zu inputs take the same path as an empty one, so they seem not to be read.\n"
            "  " CENSUS_UNREAD_CURE,
            census->runs);
}

void census_judge(const struct census *census, bool quiet) {
    if (census->timeouts == census->runs)
        die("All %zu inputs timed out.\n"
            "  Raise -t, or check that the target reads stdin or is given @@.",
            census->runs);
    if (!quiet && has_one_path(census))
        note("All %zu inputs take the same path. " CENSUS_UNREAD_CURE, census->runs);
}
