/* unit_map.h: one unit's source map, unpacked and checked. */
#ifndef SP_ENGINE_SOURCE_UNIT_MAP_H
#define SP_ENGINE_SOURCE_UNIT_MAP_H

#include "sp_abi/source.h"
#include "sp_mutate/bytes.h"

#include <stdbool.h>

/* Once it is open, every count adds up, and every number and text offset is in range. */
struct unit_map {
    struct sp_source_counts counts;
    struct sp_source_routine *routines;
    struct sp_source_block *blocks;
    struct sp_source_line *lines;
    struct sp_source_successor *successors;
    struct sp_source_reference *references;
    struct sp_source_store *stores;
    struct sp_source_test *tests;
    struct sp_source_function *functions;
    struct sp_source_implication *implications;
    struct sp_source_compare *compares;
    char *text;
    uint32_t step_count;
};

/* Returns false if the stream is damaged. Close the map in either case. */
bool unit_map_open(struct unit_map *map, struct bytes stream, uint32_t unpacked_size);
void unit_map_close(struct unit_map *map);

#endif
