#include "sp_engine/stage/prefix.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/outline.h"

#include <string.h>

/* More in one batch would save few round trips. */
#define MOST_SIZES 7

struct searching {
    struct prefix_search search;
    size_t enough;
};

static void hear(void *context, const struct exec_result *run, uint64_t size,
                 const struct news *news) {
    (void)news;
    struct searching *state = context;
    if (size < state->enough && state->search.does(state->search.context, run))
        state->enough = size;
}

/* Sizes that split the open range evenly, in rising order. Returns their number. */
static size_t choose_sizes(const struct searching *state, size_t room, size_t *sizes) {
    size_t low = state->search.too_short, high = state->enough, likely = state->search.likely;
    size_t count = 0;
    if (likely > low && likely < high) {
        low = sizes[count++] = likely;
        room--;
    }
    size_t parts = MIN(room + 1, high - low);
    for (size_t part = 1; part < parts; part++)
        sizes[count++] = low + (high - low) * part / parts;
    return count;
}

/* Moves a cut back to a place where the input may be cut. Returns 0 if that is known not to do. */
static size_t snapped(const struct evaluator *evaluator, const struct prefix_search *search,
                      size_t size) {
    if (evaluator_takes_sessions(evaluator))
        size = outline_boundary(search->input, size);
    while (size > search->too_short && search->separator &&
           search->input.data[size] != search->separator)
        size--;
    return size > search->too_short ? size : 0;
}

static void add_cut(struct evaluator *evaluator, const struct prefix_search *search, size_t size) {
    const uint8_t *end = search->input.data + search->input.size;
    uint8_t *cut = evaluator_reserve(evaluator, size + search->trailer);
    memcpy(cut, search->mirrored ? end - size : search->input.data, size);
    memcpy(cut + size, end - search->trailer, search->trailer);
    evaluator_commit(evaluator, size + search->trailer, size);
}

/* For a slow target this is a bisection. A quick one gets several sizes in each batch. */
size_t prefix_find_shortest(struct evaluator *evaluator, struct attempt attempt,
                            struct prefix_search search) {
    struct searching state = {search, search.input.size - search.trailer};
    attempt.listen = hear;
    attempt.context = &state;
    evaluator_begin(evaluator, &attempt);
    while (state.enough > state.search.too_short + 1 && !evaluator_stopped(evaluator)) {
        size_t sizes[MOST_SIZES];
        size_t count =
            choose_sizes(&state, MIN(evaluator_runs_per_trip(evaluator), MOST_SIZES), sizes);
        for (size_t i = 0, last = 0; i < count; i++) {
            size_t size = snapped(evaluator, &state.search, sizes[i]);
            if (size > last)
                add_cut(evaluator, &search, last = size);
        }
        evaluator_flush(evaluator);
        for (size_t i = 0; i < count && sizes[i] < state.enough; i++)
            state.search.too_short = sizes[i];
    }
    evaluator_end(evaluator);
    return state.enough;
}
