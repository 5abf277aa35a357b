#include "sp_engine/stage/sums.h"

#include "sp_base/alloc.h"
#include "sp_engine/stage/watch.h"

#define PLACE_SLOTS 16384
/* Attempts at a place come at the first entry that passes it, the second, the fourth and so on. */
#define LAST_ATTEMPT 128

struct sum_search {
    const struct engine *engine;
    struct watch watch;
    struct finder finder;
    uint8_t *work;
    uint32_t serial;
    struct sightings {
        uint32_t last_serial, count;
    } places[PLACE_SLOTS];
};

struct sum_search *sum_search_new(const struct engine *engine) {
    struct sum_search *search = xcalloc(1, sizeof *search);
    search->engine = engine;
    search->work = xcalloc(evaluator_max_size(engine->evaluator), 1);
    return search;
}

void sum_search_free(struct sum_search *search) {
    watch_release(&search->watch);
    free(search->work);
    free(search);
}

static bool is_due(struct sum_search *search, uint32_t place) {
    struct sightings *sightings = &search->places[place % PLACE_SLOTS];
    if (sightings->last_serial == search->serial || sightings->count == LAST_ATTEMPT)
        return false;
    *sightings = (struct sightings){search->serial, sightings->count + 1};
    return (sightings->count & (sightings->count - 1)) == 0;
}

/* Zeros are everywhere, so they show no field. */
static bool is_zero(struct bytes value) {
    return !value.size || (!value.data[0] && !memcmp(value.data, value.data + 1, value.size - 1));
}

void sum_search_run(struct sum_search *search, struct attempt attempt, struct logged_run run) {
    const struct engine *engine = search->engine;
    bool is_indexed = false;
    struct side side;
    search->serial++;
    for (size_t i = 0; i < side_count(run); i += 2) {
        if (!run.compares[i / 2].is_check || !side_get(run, i, &side) || !side_is_met(&side) ||
            is_zero(side.have) || clock_now(engine->clock) > attempt.deadline_ns ||
            !is_due(search, side.compare->place) ||
            !mender_wants(engine->mender, side.compare->place))
            continue;
        if (!is_indexed)
            finder_index(&search->finder, run.input);
        is_indexed = true;
        struct checksum found;
        if (watch_begin(&search->watch, engine, attempt, run.input, side.compare) &&
            checksum_recognise(&search->finder, side.compare, watch_gauge(&search->watch),
                               search->work, &found))
            mender_learn(engine->mender, found);
    }
}
