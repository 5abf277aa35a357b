#include "sp_engine/store/sections.h"

#include "sp_base/alloc.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#define LENGTH_AT 16
#define LENGTH_BITS 48
#define SECTION_SIZE_LIMIT (512 << 20)

struct frame {
    uint64_t tag_and_size, checksum;
};

/* The length and its check share one aligned word, so that a reader does not get the one from
 * before a save and the other from after it. */
void header_fill(uint8_t header[CHECKPOINT_HEADER_SIZE], uint64_t length) {
    uint64_t word = htole64(length);
    word = htole64(length | XXH3_64bits(&word, sizeof word) << LENGTH_BITS);
    memset(header, 0, CHECKPOINT_HEADER_SIZE);
    memcpy(header, CHECKPOINT_MAGIC, sizeof CHECKPOINT_MAGIC);
    header[CHECKPOINT_VERSION_AT] = CHECKPOINT_FORMAT;
    memcpy(header + LENGTH_AT, &word, sizeof word);
}

uint64_t header_length(const uint8_t header[CHECKPOINT_HEADER_SIZE]) {
    uint64_t word;
    memcpy(&word, header + LENGTH_AT, sizeof word);
    uint64_t length = le64toh(word) & ((UINT64_C(1) << LENGTH_BITS) - 1);
    uint8_t expected[CHECKPOINT_HEADER_SIZE];
    header_fill(expected, length);
    return memcmp(header, expected, sizeof expected) == 0 ? length : 0;
}

static struct frame frame_of(uint32_t tag, const uint8_t *content, uint64_t size) {
    uint64_t tag_and_size = tag | size << 32;
    return (struct frame){htole64(tag_and_size),
                          htole64(XXH3_64bits_withSeed(content, size, tag_and_size))};
}

size_t section_begin(struct packer *packer) {
    pack_bytes(packer, &(struct frame){0}, sizeof(struct frame));
    return packer->size;
}

void section_end(struct packer *packer, size_t start, uint32_t tag) {
    struct frame frame = frame_of(tag, packer->data + start, packer->size - start);
    memcpy(packer->data + start - sizeof frame, &frame, sizeof frame);
}

bool section_read(struct section *section, FILE *file, uint64_t offset, uint64_t end) {
    struct frame frame;
    if (fseeko(file, (off_t)offset, SEEK_SET) != 0 || fread(&frame, sizeof frame, 1, file) != 1)
        return false;
    size_t size = le64toh(frame.tag_and_size) >> 32;
    section->tag = (uint32_t)le64toh(frame.tag_and_size);
    section->next = offset + sizeof frame + size;
    if (size > SECTION_SIZE_LIMIT || section->next > end)
        return false;
    struct packer *content = &section->content;
    content->data = grow(content->data, &content->capacity, size + 1, 1);
    content->size = fread(content->data, 1, size, file);
    return content->size == size &&
           frame_of(section->tag, content->data, size).checksum == frame.checksum;
}

struct unpacker section_unpacker(const struct section *section) {
    return (struct unpacker){.rest = {section->content.data, section->content.size}};
}
