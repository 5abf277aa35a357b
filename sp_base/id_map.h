/* id_map.h: a hash table from 64-bit ids to numbers. It starts as all zeros, and only grows. */
#ifndef SP_BASE_ID_MAP_H
#define SP_BASE_ID_MAP_H

#include <stddef.h>
#include <stdint.h>

#define ID_ABSENT UINT32_MAX

struct id_map {
    struct id_slot *slots;
    size_t slot_count, count;
};

uint32_t id_map_find(const struct id_map *map, uint64_t id);

/* Returns the id's number, which is `number` if it had none. That must not be ID_ABSENT. */
uint32_t id_map_add(struct id_map *map, uint64_t id, uint32_t number);

void id_map_free(struct id_map *map);

#endif
