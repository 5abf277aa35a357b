#include "sp_mutate/finder.h"

#define PROBE_LIMIT 256

void finder_index(struct finder *finder, struct bytes input) {
    if (input.size > FINDER_SIZE_LIMIT)
        input.size = FINDER_SIZE_LIMIT;
    finder->input = input;
    uint32_t next[256] = {0};
    for (size_t i = 0; i < input.size; i++)
        next[input.data[i]]++;
    finder->starts[0] = 0;
    for (size_t value = 0; value < 256; value++) {
        finder->starts[value + 1] = finder->starts[value] + next[value];
        next[value] = finder->starts[value];
    }
    for (uint32_t i = 0; i < input.size; i++)
        finder->offsets[next[input.data[i]]++] = i;
}

static uint32_t occurrences(const struct finder *finder, uint8_t value) {
    return finder->starts[value + 1] - finder->starts[value];
}

static size_t count_below(const uint32_t *sorted, size_t count, uint32_t bound) {
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (sorted[middle] < bound)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool matches(struct bytes input, size_t offset, struct bytes pattern) {
    if (offset + pattern.size > input.size)
        return false;
    size_t i = 0;
    while (i < pattern.size && input.data[offset + i] == pattern.data[i])
        i++;
    return i == pattern.size;
}

size_t finder_find(const struct finder *finder, struct bytes pattern, uint32_t near,
                   uint32_t *found, size_t limit) {
    if (pattern.size == 0)
        return 0;
    uint32_t rarest = 0;
    for (uint32_t i = 1; i < pattern.size; i++)
        if (occurrences(finder, pattern.data[i]) < occurrences(finder, pattern.data[rarest]))
            rarest = i;
    const uint32_t *list = finder->offsets + finder->starts[pattern.data[rarest]];
    size_t length = occurrences(finder, pattern.data[rarest]), count = 0;
    near += rarest;
    size_t after = count_below(list, length, near), before = after;
    while (count < limit && after - before < PROBE_LIMIT && after - before < length) {
        bool forwards =
            before == 0 || (after < length && finder_distance(near, list[after]) <=
                                                  finder_distance(near, list[before - 1]));
        uint32_t at = forwards ? list[after++] : list[--before];
        if (at >= rarest && matches(finder->input, at - rarest, pattern))
            found[count++] = at - rarest;
    }
    return count;
}
