#include "sp_engine/evaluate/faults.h"

#include "sp_base/alloc.h"

#define DEATH_SITE_SLOTS 65521

struct faults {
    uint64_t signals;
    bool death_sites[DEATH_SITE_SLOTS];
    uint32_t *always; /* The edges that every run had, ascending. */
    size_t always_count;
    bool seen[SP_STATE_BASE];
};

struct faults *faults_new(void) {
    return xcalloc(1, sizeof(struct faults));
}

void faults_free(struct faults *faults) {
    if (faults)
        free(faults->always);
    free(faults);
}

/* Intersects `always` with the edges of `hits`. Returns true if that removed any. */
static bool narrow(struct faults *faults, const uint32_t *hits, size_t count) {
    size_t kept = 0;
    for (size_t i = 0, at = 0; i < faults->always_count; i++) {
        while (at < count && sp_hit_index(hits[at]) < faults->always[i])
            at++;
        if (at < count && sp_hit_index(hits[at]) == faults->always[i])
            faults->always[kept++] = faults->always[i];
    }
    bool narrowed = kept < faults->always_count;
    faults->always_count = kept;
    return narrowed;
}

bool faults_add(struct faults *faults, const struct exec_result *run) {
    size_t count = sp_edge_hits(run->hits, run->hit_count);
    if (!faults->always) {
        faults->always = xcalloc(count, sizeof(uint32_t));
        for (; faults->always_count < count; faults->always_count++)
            faults->always[faults->always_count] = sp_hit_index(run->hits[faults->always_count]);
    }
    uint64_t signal = (uint64_t)1 << (run->signal & 63);
    bool unlike = narrow(faults, run->hits, count) || !(faults->signals & signal);
    faults->signals |= signal;
    unlike |= !faults->death_sites[run->death_site % DEATH_SITE_SLOTS];
    faults->death_sites[run->death_site % DEATH_SITE_SLOTS] = true;
    for (size_t i = 0; i < count; i++) {
        unlike |= !faults->seen[sp_hit_index(run->hits[i])];
        faults->seen[sp_hit_index(run->hits[i])] = true;
    }
    return unlike;
}

bool faults_have_met(const struct faults *faults, uint32_t edge) {
    return faults->seen[edge];
}
