#include "sp_mutate/colour.h"

#include "sp_mutate/text.h"

struct range {
    uint32_t offset, size;
};

static uint8_t another_of(uint8_t byte, uint8_t first, uint32_t count, struct rng *rng) {
    return (uint8_t)(first + (byte - first + 1 + rng_below(rng, count - 1)) % count);
}

/* Digits stay digits and letters letters, or text would rarely keep its path. */
static uint8_t another(uint8_t byte, struct rng *rng) {
    if (text_is_digit(byte))
        return byte == '0' ? (uint8_t)('1' + rng_below(rng, 9)) : another_of(byte, '1', 9, rng);
    if (text_is_name(byte) && byte != '_')
        return another_of(byte, byte < 'a' ? 'A' : 'a', 26, rng);
    return another_of(byte, 0, 256, rng);
}

size_t colour(struct bytes input, uint8_t *out, struct oracle oracle, size_t run_limit,
              struct rng *rng) {
    /* A range that matters is halved, and the longest go first. */
    struct range waiting[2 * COLOUR_RUN_LIMIT + 1];
    size_t count = 0, coloured = 0;
    if (input.size)
        waiting[count++] = (struct range){0, (uint32_t)input.size};
    memcpy(out, input.data, input.size);
    run_limit = run_limit < COLOUR_RUN_LIMIT ? run_limit : COLOUR_RUN_LIMIT;
    for (size_t run = 0; run < count && run < run_limit && oracle_has_time(oracle); run++) {
        struct range range = waiting[run];
        for (size_t i = range.offset; i < range.offset + range.size; i++)
            out[i] = another(out[i], rng);
        if (oracle_ask(oracle, out, input.size) == 0) {
            coloured += range.size;
            continue;
        }
        memcpy(out + range.offset, input.data + range.offset, range.size);
        if (range.size > 1) {
            uint32_t half = range.size / 2;
            waiting[count++] = (struct range){range.offset + half, range.size - half};
            waiting[count++] = (struct range){range.offset, half};
        }
    }
    return coloured;
}
