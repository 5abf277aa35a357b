#include "sp_base/id_map.h"

#include "sp_base/alloc.h"

#define FIRST_SLOTS 64

struct id_slot {
    uint64_t id;
    uint32_t number_plus_one;
};

static struct id_slot *slot_of(const struct id_map *map, uint64_t id) {
    for (size_t at = (id ^ id >> 32) * 0x9e3779b97f4a7c15U >> 32;; at++) {
        struct id_slot *slot = &map->slots[at & (map->slot_count - 1)];
        if (!slot->number_plus_one || slot->id == id)
            return slot;
    }
}

uint32_t id_map_find(const struct id_map *map, uint64_t id) {
    return map->count ? slot_of(map, id)->number_plus_one - 1 : ID_ABSENT;
}

static void enlarge(struct id_map *map) {
    struct id_map old = *map;
    map->slot_count = MAX(2 * old.slot_count, FIRST_SLOTS);
    map->slots = xcalloc(map->slot_count, sizeof *map->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].number_plus_one)
            *slot_of(map, old.slots[i].id) = old.slots[i];
    free(old.slots);
}

uint32_t id_map_add(struct id_map *map, uint64_t id, uint32_t number) {
    if (2 * map->count >= map->slot_count)
        enlarge(map);
    struct id_slot *slot = slot_of(map, id);
    if (!slot->number_plus_one) {
        *slot = (struct id_slot){id, number + 1};
        map->count++;
    }
    return slot->number_plus_one - 1;
}

void id_map_free(struct id_map *map) {
    free(map->slots);
    *map = (struct id_map){0};
}
