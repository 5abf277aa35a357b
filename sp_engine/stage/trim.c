#include "sp_engine/stage/trim.h"

#include "sp_base/alloc.h"

#include <string.h>

/* The smallest block tried is this fraction of the input. */
#define FINEST_DIVISION 32

struct trimming {
    const struct workbench *bench;
    bool finished;
    uint64_t signature;
};

static void hear(void *context, const struct exec_result *run, uint64_t tag,
                 const struct news *news) {
    (void)tag, (void)news;
    struct trimming *trimming = context;
    trimming->finished = run->outcome != EXEC_TIMEOUT && !run->rejected;
    trimming->signature =
        coverage_signature(trimming->bench->coverage, run->hits, run->hit_count) + run->outcome;
}

static bool run_without(struct trimming *trimming, struct bytes input, size_t at, size_t length) {
    struct runner *runner = trimming->bench->runner;
    uint8_t *shorter = runner_reserve(runner, input.size);
    memcpy(shorter, input.data, at);
    memcpy(shorter + at, input.data + at + length, input.size - at - length);
    trimming->finished = false;
    runner_commit(runner, input.size - length, 0);
    runner_flush(runner);
    return trimming->finished;
}

static size_t remove_blocks(struct trimming *trimming, uint8_t *data, size_t size) {
    size_t least = MAX(trimming->bench->options->mutation.min_size, 1);
    if (!run_without(trimming, (struct bytes){data, size}, 0, 0))
        return size;
    uint64_t wanted = trimming->signature;
    for (size_t block = size / 2; block >= MAX(size / FINEST_DIVISION, 2); block /= 2) {
        /* From the end, where most needless bytes are. */
        for (size_t end = size; end >= block && size - block >= least; end -= block) {
            size_t at = end - block;
            if (run_without(trimming, (struct bytes){data, size}, at, block) &&
                trimming->signature == wanted) {
                memmove(data + at, data + end, size - end);
                size -= block;
            }
        }
    }
    return size;
}

void trim_entry(const struct workbench *bench, const struct entry *entry) {
    if (entry->input.size < 4)
        return;
    struct trimming trimming = {.bench = bench};
    uint8_t *data = xmemdup(entry->input.data, entry->input.size);
    runner_begin(bench->runner, &(struct attempt){.operation = "trim",
                                                  .activity = ACTIVITY_TRIM,
                                                  .parent = entry,
                                                  .flags = EXEC_REPORT_ALL,
                                                  .listen = hear,
                                                  .context = &trimming});
    struct bytes trimmed = {data, remove_blocks(&trimming, data, entry->input.size)};
    runner_end(bench->runner);
    if (trimmed.size < entry->input.size) {
        queue_shrink(bench->queue, entry->id, trimmed);
        output_rewrite(bench->output, entry->id, trimmed);
    }
    free(data);
}
