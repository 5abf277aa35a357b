#include "sp_engine/evaluate/blame.h"

#include "sp_base/alloc.h"

#include <string.h>

struct blame {
    struct executor *executor;
    struct bytes *inputs;
    size_t count;
    uint8_t *bytes;
    struct exec_result failure; /* The latest. It owns its hits. */
    bool failed;
};

static void keep_failure(struct blame *blame, const struct exec_result *run) {
    free((void *)blame->failure.hits);
    blame->failure = (struct exec_result){
        .outcome = EXEC_CRASH,
        .signal = run->signal,
        .hits = xmemdup(run->hits, run->hit_count * sizeof *run->hits),
        .hit_count = run->hit_count,
    };
}

struct blame *blame_new(struct executor *executor, const struct exec_result *failure) {
    struct blame *blame = xcalloc(1, sizeof *blame);
    const struct bytes *history;
    size_t earlier = exec_history(executor, &history), size = failure->input.size;
    for (size_t i = 0; i < earlier; i++)
        size += history[i].size;
    blame->executor = executor;
    blame->count = earlier + 1;
    blame->inputs = xcalloc(blame->count, sizeof *blame->inputs);
    uint8_t *at = blame->bytes = xcalloc(size + 1, 1);
    for (size_t i = 0; i < blame->count; i++) {
        struct bytes input = i < earlier ? history[i] : failure->input;
        blame->inputs[i] = (struct bytes){memcpy(at, input.data, input.size), input.size};
        at += input.size;
    }
    keep_failure(blame, failure);
    return blame;
}

void blame_free(struct blame *blame) {
    if (!blame)
        return;
    free((void *)blame->failure.hits);
    free(blame->inputs);
    free(blame->bytes);
    free(blame);
}

static bool take_result(void *context, const struct exec_result *run) {
    struct blame *blame = context;
    if (run->outcome == EXEC_CRASH && run->at_exit) {
        keep_failure(blame, run);
        blame->failed = true;
    }
    return !blame->failed;
}

static bool fails(struct blame *blame, size_t first, size_t end, struct clock *clock) {
    blame->failed = false;
    for (size_t next = first, done = first; done == next && next < end && !blame->failed;) {
        unsigned flags = next == first ? EXEC_FRESH : 0;
        while (next < end && exec_add(blame->executor, blame->inputs[next]))
            next++;
        size_t runs = exec_run(blame->executor, flags | (next == end ? EXEC_THEN_EXIT : 0),
                               take_result, blame);
        clock_count(clock, runs, 0);
        done += runs;
    }
    return blame->failed;
}

struct culprit blame_place(struct blame *blame, struct clock *clock) {
    size_t first = 0, end = blame->count;
    while (end - first > 1) {
        size_t middle = first + (end - first) / 2;
        if (fails(blame, first, middle, clock))
            end = middle;
        else if (fails(blame, middle, end, clock))
            first = middle;
        else
            break;
    }
    struct culprit culprit = {blame->failure, blame->inputs + first, end - first - 1};
    culprit.run.input = blame->inputs[end - 1];
    return culprit;
}
