/* packing.h: little-endian words and bytes, through zlib, without ever holding
 * the unpacked whole in memory. */
#ifndef SP_ENGINE_STORE_PACKING_H
#define SP_ENGINE_STORE_PACKING_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>

struct packer;

/* `header` stays in the clear, ahead of the stream. */
struct packer *packer_new(struct bytes header);
void pack_bytes(struct packer *packer, const void *data, size_t size);
void pack_word(struct packer *packer, uint64_t word);
void pack_real(struct packer *packer, double real);

/* Frees the packer. The caller frees the data. */
struct bytes packer_finish(struct packer *packer);

struct unpacker;

/* Borrows the stream, which is untrusted. After a fault, or `limit` unpacked
 * bytes, everything reads as zero and unpacker_ok() is false. */
struct unpacker *unpacker_new(struct bytes stream, uint64_t limit);
void unpacker_free(struct unpacker *unpacker);
void unpack_bytes(struct unpacker *unpacker, void *data, size_t size);

/* A word above `limit` is a fault, as is a real outside 0 to `limit`. */
uint64_t unpack_word(struct unpacker *unpacker, uint64_t limit);
double unpack_real(struct unpacker *unpacker, double limit);

bool unpacker_ok(const struct unpacker *unpacker);

/* Whether the stream ends here, with the right checksum. */
bool unpacker_at_end(struct unpacker *unpacker);

#endif
