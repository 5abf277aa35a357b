#include "sp_engine/evaluate/coverage.h"

#include "sp_abi/cells.h"
#include "sp_base/alloc.h"

/* Only the pages of counters that exist are ever touched. */
struct coverage {
    uint32_t edges, unstable_edges;
    uint8_t classes[SP_COUNTER_LIMIT];
    bool unstable[SP_COUNTER_LIMIT];
};

struct coverage *coverage_new(void) {
    return xcalloc(1, sizeof(struct coverage));
}

void coverage_free(struct coverage *coverage) {
    free(coverage);
}

static enum novelty add_classes(struct coverage *coverage, uint32_t index, uint8_t classes) {
    uint8_t known = coverage->classes[index];
    if (!(classes & ~known))
        return NOVELTY_NONE;
    coverage->classes[index] = known | classes;
    coverage->edges += !known && index < SP_STATE_BASE;
    return known ? NOVELTY_COUNT : NOVELTY_EDGE;
}

enum novelty coverage_add(struct coverage *coverage, const uint32_t *hits, size_t count) {
    enum novelty most = NOVELTY_NONE;
    for (size_t i = 0; i < count; i++) {
        enum novelty novelty =
            add_classes(coverage, sp_hit_index(hits[i]), sp_count_class(sp_hit_count(hits[i])));
        most = MAX(most, novelty);
    }
    return most;
}

uint8_t coverage_classes(const struct coverage *coverage, uint32_t index) {
    return coverage->classes[index];
}

void coverage_tell(const struct coverage *coverage, struct executor *executor, const uint32_t *hits,
                   size_t count) {
    for (size_t i = 0; i < count; i++)
        exec_set_seen(executor, sp_hit_index(hits[i]), coverage->classes[sp_hit_index(hits[i])]);
}

void coverage_forget(struct coverage *coverage, uint32_t hit) {
    uint32_t index = sp_hit_index(hit);
    if (coverage->unstable[index] || !coverage->classes[index])
        return;
    coverage->classes[index] &= ~sp_count_class(sp_hit_count(hit));
    coverage->edges -= !coverage->classes[index] && index < SP_STATE_BASE;
}

bool coverage_mark_unstable(struct coverage *coverage, uint32_t index) {
    if (coverage->unstable[index])
        return false;
    coverage->unstable[index] = true;
    coverage->unstable_edges += index < SP_STATE_BASE;
    add_classes(coverage, index, UINT8_MAX);
    return true;
}

bool coverage_is_unstable(const struct coverage *coverage, uint32_t index) {
    return coverage->unstable[index];
}

uint64_t coverage_signature(const struct coverage *coverage, const uint32_t *hits, size_t count) {
    /* A sum, because the state map's hits come in no fixed order. */
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t index = sp_hit_index(hits[i]);
        if (!coverage->unstable[index])
            sum += sp_mix(sp_hit(index, sp_count_class(sp_hit_count(hits[i]))));
    }
    return sum;
}

uint32_t coverage_edges(const struct coverage *coverage) {
    return coverage->edges;
}

uint32_t coverage_unstable_edges(const struct coverage *coverage) {
    return coverage->unstable_edges;
}
