/* sections.h: the frame of a checkpoint: a header, and then sections that each have a tag, a size
 * and a checksum. What the sections hold is in records.h.
 *
 * The header gives the length of the file as of the last finished save. What lies beyond that is a
 * save that is under way or was killed, whereas a file that falls short of it is damaged. */
#ifndef SP_ENGINE_STORE_SECTIONS_H
#define SP_ENGINE_STORE_SECTIONS_H

#include "sp_engine/store/packing.h"

#include <stdio.h>

#define CHECKPOINT_MAGIC "afl-sp state"
#define CHECKPOINT_VERSION_AT (sizeof CHECKPOINT_MAGIC - 1)
#define CHECKPOINT_FORMAT 2
#define CHECKPOINT_HEADER_SIZE 24

void header_fill(uint8_t header[CHECKPOINT_HEADER_SIZE], uint64_t length);

/* Returns the length that it gives, or 0 if it is damaged. */
uint64_t header_length(const uint8_t header[CHECKPOINT_HEADER_SIZE]);

/* What is packed between these two calls is the content. The first returns `start`. */
size_t section_begin(struct packer *packer);
void section_end(struct packer *packer, size_t start, uint32_t tag);

/* Starts as all zeros, and can be read into again. Its owner frees `content.data`. */
struct section {
    uint32_t tag;
    struct packer content;
    uint64_t next; /* The offset at which it ends. */
};

/* Returns false unless a sound section starts at `offset` and ends by `end`. */
bool section_read(struct section *section, FILE *file, uint64_t offset, uint64_t end);
struct unpacker section_unpacker(const struct section *section);

#endif
