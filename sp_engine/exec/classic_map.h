/* classic_map.h: the System V segments that AFL's targets attach, and the reading
 * of their coverage map. A segment vanishes with its last user, even after SIGKILL. */
#ifndef SP_ENGINE_EXEC_CLASSIC_MAP_H
#define SP_ENGINE_EXEC_CLASSIC_MAP_H

#include "sp_engine/exec/classic_hello.h"

struct segment {
    int id;
    uint8_t *data; /* NULL if there is none. */
    size_t size;
};

/* Replaces what `segment` held by `size` zero bytes, or dies. */
void segment_make(struct segment *segment, size_t size);
void segment_drop(struct segment *segment);

struct classic_map {
    struct segment segment;
    uint32_t size;          /* What the target may write. */
    uint32_t counter_count; /* IJON's marks are counters like any other. */
    bool ijon, has_score;
    bool has_sign_of_life; /* AFL's runtimes set byte 0 to 1; in ours it is an edge. */
    uint64_t maxima[CLASSIC_IJON_MAXIMA];
};

/* Clears the map and lays it out as the target said; `fallback` is its size if
 * the target did not say. The segment must be large enough. */
void classic_map_lay_out(struct classic_map *map, const struct classic_hello *hello,
                         uint32_t fallback);
void classic_map_clear(struct classic_map *map);

/* Takes in counters that a run wrote a little beyond the size that was announced,
 * as a library loaded late does. Too slow for anything but a run by exec. */
void classic_map_extend(struct classic_map *map);

/* After a run: moves the maxima out, removes what is not a counter, and folds a
 * map that exceeds our index space. */
void classic_map_settle(struct classic_map *map);

/* How many counters there are after folding. */
uint32_t classic_map_counters(const struct classic_map *map);

#endif
