#include "sp_engine/exec/classic_map.h"

#include "sp_abi/observation.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <errno.h>
#include <string.h>
#include <sys/shm.h>

#define SCAN_BLOCK 128
#define EXTENSION_REACH (256U << 10)

void segment_make(struct segment *segment, size_t size) {
    segment_drop(segment);
    int id = shmget(IPC_PRIVATE, size + SCAN_BLOCK, IPC_CREAT | 0600);
    void *data = id < 0 ? NULL : shmat(id, NULL, 0);
    if (id < 0 || (intptr_t)data == -1)
        die("Cannot get %zu bytes of System V shared memory: %s.\n"
            "  Look for leftovers with 'ipcs -m', or build the target with afl-sp-cc.",
            size, strerror(errno));
    shmctl(id, IPC_RMID, NULL); /* Linux still lets the target attach it. */
    *segment = (struct segment){id, data, size};
}

void segment_drop(struct segment *segment) {
    if (segment->data)
        shmdt(segment->data);
    *segment = (struct segment){0};
}

void classic_map_lay_out(struct classic_map *map, const struct classic_hello *hello,
                         uint32_t fallback) {
    map->size = hello->map_size ? hello->map_size : fallback;
    map->counter_count = hello->map_size ? hello->edge_count : fallback;
    map->counter_count += hello->ijon ? CLASSIC_IJON_MARKS : 0;
    map->ijon = hello->ijon;
    map->has_score = hello->has_score;
    classic_map_clear(map);
}

void classic_map_clear(struct classic_map *map) {
    memset(map->segment.data, 0, map->size);
}

void classic_map_extend(struct classic_map *map) {
    size_t reach = MIN(EXTENSION_REACH, map->segment.size - map->size);
    const uint8_t *beyond = map->segment.data + map->size;
    if (map->counter_count != map->size || !reach ||
        (!beyond[0] && memcmp(beyond, beyond + 1, reach - 1) == 0))
        return;
    while (reach && !beyond[reach - 1])
        reach--;
    map->size = map->counter_count = map->size + (uint32_t)reach;
}

static void fold(struct classic_map *map) {
    uint8_t *counters = map->segment.data;
    for (uint32_t i = SP_STATE_BASE; i < map->counter_count; i++)
        if (counters[i]) {
            uint8_t *kept = &counters[i % SP_STATE_BASE];
            *kept = (uint8_t)MIN(*kept + counters[i], UINT8_MAX);
            counters[i] = 0;
        }
}

uint32_t classic_map_counters(const struct classic_map *map) {
    return MIN(map->counter_count, SP_STATE_BASE);
}

void classic_map_settle(struct classic_map *map) {
    uint8_t *counters = map->segment.data, *rest = counters + map->counter_count;
    if (map->ijon) {
        memcpy(map->maxima, rest, sizeof map->maxima);
        memset(rest, 0, sizeof map->maxima);
    }
    memset(rest, 0, -map->counter_count % SCAN_BLOCK);
    if (map->has_sign_of_life && counters[0] == 1)
        counters[0] = 0;
    if (map->has_score)
        memset(counters + 1, 0, sizeof(uint32_t));
    fold(map);
}
