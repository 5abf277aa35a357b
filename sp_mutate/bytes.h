/* bytes.h: a borrowed view of some bytes. */
#ifndef SP_MUTATE_BYTES_H
#define SP_MUTATE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* Of a string literal, without its terminator. */
#define LITERAL_BYTES(literal) ((struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

/* Of two sizes within an input. */
static inline uint32_t lesser(size_t a, size_t b) {
    return (uint32_t)(a < b ? a : b);
}

static inline bool bytes_equal(struct bytes a, struct bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint32_t bytes_common_prefix(struct bytes a, struct bytes b) {
    uint32_t at = 0;
    while (at < a.size && at < b.size && a.data[at] == b.data[at])
        at++;
    return at;
}

/* For short keys, in code that is linked into targets and so has libc alone. */
static inline uint64_t bytes_hash(struct bytes key) {
    uint64_t hash = key.size;
    for (size_t i = 0; i < key.size; i++)
        hash = (hash ^ key.data[i]) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

#endif
