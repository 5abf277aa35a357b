/* packing.h: little-endian 64-bit words and runs of bytes, to and from memory. */
#ifndef SP_ENGINE_STORE_PACKING_H
#define SP_ENGINE_STORE_PACKING_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>

/* Starts as all zeros. Its owner frees `data`. */
struct packer {
    uint8_t *data;
    size_t size, capacity;
};

void pack_bytes(struct packer *packer, const void *data, size_t size);
void pack_word(struct packer *packer, uint64_t word);
void pack_real(struct packer *packer, double real);

/* The bytes are borrowed and untrusted. After a fault, everything reads as zero. */
struct unpacker {
    struct bytes rest;
    bool failed;
    /* Puts further bytes in an empty `rest`, or returns false. May be NULL. */
    bool (*refill)(struct unpacker *in);
};

void unpack_bytes(struct unpacker *in, void *data, size_t size);

/* A word above `limit` is a fault, as is a real outside 0 to `limit`. */
uint64_t unpack_word(struct unpacker *in, uint64_t limit);
double unpack_real(struct unpacker *in, double limit);

#endif
