#include "sp_engine/store/packing.h"

#include "sp_base/alloc.h"

#include <endian.h>
#include <string.h>

void pack_bytes(struct packer *packer, const void *data, size_t size) {
    if (!size)
        return;
    if (size > packer->capacity - packer->size)
        packer->data = grow(packer->data, &packer->capacity, packer->size + size, 1);
    memcpy(packer->data + packer->size, data, size);
    packer->size += size;
}

void pack_word(struct packer *packer, uint64_t word) {
    word = htole64(word);
    pack_bytes(packer, &word, sizeof word);
}

void pack_real(struct packer *packer, double real) {
    uint64_t word;
    memcpy(&word, &real, sizeof word);
    pack_word(packer, word);
}

void unpack_bytes(struct unpacker *in, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        if (in->failed || (!in->rest.size && !(in->refill && in->refill(in)))) {
            in->failed = true;
            memset(data, 0, size);
            return;
        }
        size_t part = MIN(size - done, in->rest.size);
        memcpy((uint8_t *)data + done, in->rest.data, part);
        done += part;
        in->rest = (struct bytes){in->rest.data + part, in->rest.size - part};
    }
}

uint64_t unpack_word(struct unpacker *in, uint64_t limit) {
    uint64_t word;
    unpack_bytes(in, &word, sizeof word);
    in->failed |= le64toh(word) > limit;
    return in->failed ? 0 : le64toh(word);
}

double unpack_real(struct unpacker *in, double limit) {
    uint64_t word = unpack_word(in, UINT64_MAX);
    double real;
    memcpy(&real, &word, sizeof real);
    in->failed |= !(real >= 0 && real <= limit);
    return in->failed ? 0 : real;
}
