/* scan.h: the novelty test. One pass over a map lists the groups of counters
 * that a run touched; judging, reporting and clearing then visit only those. */
#ifndef SP_ABI_SCAN_H
#define SP_ABI_SCAN_H

#include "sp_abi/observation.h"

#include <stdbool.h>
#include <stddef.h>

/* Maps are aligned to 32 bytes and padded to whole groups. */
#define SP_GROUP_SIZE 128

struct sp_scan {
    bool wide; /* Use AVX2. */
    uint32_t count;
    uint32_t groups[SP_COUNTER_LIMIT / SP_GROUP_SIZE + 1]; /* Rising offsets; callers may append. */
};

/* Asks the CPU what it can do, which is slow in a virtual machine. */
void sp_scan_init(struct sp_scan *scan);

/* Begins a new list, with the touched groups among the first `size` counters. */
void sp_scan_find(struct sp_scan *scan, const uint8_t *counters, uint32_t size);

/* Whether a listed counter is in a class that its byte of `seen` lacks. */
bool sp_scan_has_news(const struct sp_scan *scan, const uint8_t *counters, const uint8_t *seen);

/* Writes up to `limit` hits and returns their number. */
uint32_t sp_scan_list_hits(const struct sp_scan *scan, const uint8_t *counters, uint32_t *hits,
                           uint32_t limit);

/* A hash of which counters are not 0. */
uint64_t sp_scan_pattern(const struct sp_scan *scan, const uint8_t *counters);

void sp_scan_clear(const struct sp_scan *scan, uint8_t *counters);

/* Makes these hits no news from now on. */
static inline void sp_hits_learn(uint8_t *seen, const uint32_t *hits, size_t count) {
    for (size_t i = 0; i < count; i++)
        seen[sp_hit_index(hits[i])] |= sp_count_class(sp_hit_count(hits[i]));
}

#endif
