#include "sp_engine/source/unit_map.h"

#include "sp_base/alloc.h"

#include <zlib.h>

/* zlib packs by no more than this, so a greater claim is false, and earns no memory. */
#define GREATEST_PACKING 1040

/* The arrays are not aligned in the stream, so each gets memory of its own. */
static void *take(struct bytes *rest, uint32_t count, size_t item_size, bool *fits) {
    *fits = *fits && count <= rest->size / item_size;
    size_t size = *fits ? count * item_size : 0;
    void *array = memcpy(xrealloc(NULL, size + 1, 1), rest->data, size);
    *rest = (struct bytes){rest->data + size, rest->size - size};
    return array;
}

static bool lay_out(struct unit_map *map, struct bytes rest) {
    struct sp_source_counts *counts = &map->counts;
    if (rest.size < sizeof *counts)
        return false;
    memcpy(counts, rest.data, sizeof *counts);
    rest = (struct bytes){rest.data + sizeof *counts, rest.size - sizeof *counts};
    bool fits = true;
#define TAKE(array) (map->array = take(&rest, counts->array, sizeof *map->array, &fits))
    TAKE(routines), TAKE(blocks), TAKE(lines), TAKE(successors), TAKE(references), TAKE(stores);
    TAKE(tests), TAKE(functions), TAKE(implications), TAKE(compares);
#undef TAKE
    map->text = take(&rest, counts->text_size, 1, &fits);
    return fits && counts->text_size && !map->text[counts->text_size - 1];
}

static bool blocks_add_up(const struct unit_map *map) {
    uint64_t blocks = 0, lines = 0, successors = 0, references = 0, stores = 0, tests = 0;
    const struct sp_source_counts *counts = &map->counts;
    for (uint32_t r = 0; r < counts->routines; r++) {
        uint32_t size = map->routines[r].block_count;
        if (!size || size > counts->blocks - blocks)
            return false;
        for (uint64_t end = blocks + size; blocks < end; blocks++) {
            const struct sp_source_block *block = &map->blocks[blocks];
            if (block->tests > 1 || block->successors > counts->successors - successors)
                return false;
            for (uint32_t i = 0; i < block->successors; i++)
                if (map->successors[successors++].block >= size)
                    return false;
            lines += block->lines;
            references += block->references;
            stores += block->stores;
            tests += block->tests;
        }
    }
    return blocks == counts->blocks && lines == counts->lines && references == counts->references &&
           stores == counts->stores && tests == counts->tests;
}

static bool texts_are_in_range(const struct unit_map *map) {
    const struct sp_source_counts *counts = &map->counts;
    uint32_t most = 0;
    for (uint32_t i = 0; i < counts->routines; i++)
        most = MAX(most, MAX(map->routines[i].name, map->routines[i].file));
    for (uint32_t i = 0; i < counts->lines; i++)
        most = MAX(most, map->lines[i].file);
    for (uint32_t i = 0; i < counts->successors; i++)
        most = MAX(most, map->successors[i].outcome);
    for (const struct sp_source_test *test = map->tests; test < map->tests + counts->tests; test++)
        most = MAX(MAX(most, test->line.file), MAX(test->subject, test->origin_name));
    return most < counts->text_size;
}

static bool nodes_are_in_range(struct unit_map *map) {
    const struct sp_source_counts *counts = &map->counts;
    uint64_t steps = 0;
    for (uint32_t i = 0; i < counts->functions; i++) {
        steps += map->functions[i].steps;
        if (map->functions[i].counters > map->functions[i].steps)
            return false;
    }
    /* Each step but a function's entry implies its dominator. */
    if (steps > (uint64_t)counts->implications + counts->functions)
        return false;
    map->step_count = (uint32_t)steps;
    for (uint32_t i = 0; i < counts->implications; i++)
        if (MAX(map->implications[i].from, map->implications[i].to) >= counts->blocks + steps)
            return false;
    for (uint32_t i = 0; i < counts->compares; i++)
        if (map->compares[i].block >= counts->blocks)
            return false;
    return true;
}

bool unit_map_open(struct unit_map *map, struct bytes stream, uint32_t unpacked_size) {
    *map = (struct unit_map){0};
    if (unpacked_size > SP_SOURCE_SIZE_LIMIT || unpacked_size / GREATEST_PACKING > stream.size)
        return false;
    uLongf size = unpacked_size;
    uint8_t *body = xrealloc(NULL, size + 1, 1);
    bool is_whole = uncompress(body, &size, stream.data, stream.size) == Z_OK &&
                    lay_out(map, (struct bytes){body, size});
    free(body);
    return is_whole && blocks_add_up(map) && texts_are_in_range(map) && nodes_are_in_range(map);
}

void unit_map_close(struct unit_map *map) {
    void *arrays[] = {map->routines,     map->blocks,   map->lines, map->successors,
                      map->references,   map->stores,   map->tests, map->functions,
                      map->implications, map->compares, map->text};
    for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
        free(arrays[i]);
}
