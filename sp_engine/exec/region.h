/* region.h: the fuzzer's side of the shared file, and what the target knows.
 * Targets that speak AFL's protocol never see the file; for them it is just
 * where the batch and the known cells are kept. */
#ifndef SP_ENGINE_EXEC_REGION_H
#define SP_ENGINE_EXEC_REGION_H

#include "sp_abi/shared.h"
#include "sp_engine/exec/exec.h"

struct region {
    struct sp_shared *shared;
    size_t size;
    int fd;
    uint8_t *seen;  /* What the caller has been told of; the target cannot reach it. */
    uint8_t *table; /* A copy of the one that was last asked for. */
    struct sp_transcript *transcript; /* Likewise. */
};

/* The file has no name, so it goes when its last user does. */
struct region region_open(size_t input_room);
void region_close(struct region *region);

/* Clears all that the target can write, and tells it the seen counters again. */
void region_wipe(struct region *region, uint32_t edge_count);
void region_mend_seen(struct region *region, uint32_t edge_count);

void region_set_seen(struct region *region, uint32_t index, uint8_t classes);
void region_set_cells(struct region *region, enum sp_cell_source source,
                      const struct sp_cell_best *cells, size_t count);

/* Enlarges the tables of cells that the target has half filled. */
void region_grow_cells(struct region *region);

/* Makes the target forget a result that the caller never got. */
void region_take_back(struct region *region, const struct exec_result *result);

void region_set_plan(struct region *region, const struct sp_plan *plan,
                     const struct sp_armed_site *sites, size_t site_count);

/* A copy, which is empty if the target has spoilt its own. */
const struct sp_transcript *region_transcript(struct region *region);

/* These read the registry, and bound what they find. */
uint32_t region_edge_count(const struct region *region);
uint32_t region_unit_count(const struct region *region);
uint32_t region_site_count(const struct region *region);
struct exec_unit region_unit(struct region *region, uint32_t index);
uint32_t region_source_size(const struct region *region);
struct bytes region_source(const struct region *region); /* The caller frees its data. */
bool region_condition(const struct region *region, uint32_t index, struct sp_condition *condition);

#endif
