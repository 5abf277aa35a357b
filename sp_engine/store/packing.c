#include "sp_engine/store/packing.h"

#include "sp_base/alloc.h"

#include <endian.h>
#include <limits.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

/* zlib is slow when called for a word at a time. */
#define WINDOW_SIZE (64 * 1024)
/* Deflating takes time in step with what comes out. Past this size the rest is only
 * stored, so that large pools hold up neither the fuzzing nor the end of a run. */
#define DEFLATED_LIMIT (8 << 20)

struct packer {
    z_stream stream;
    uint8_t *packed;
    size_t size, capacity, waiting;
    bool storing;
    uint8_t window[WINDOW_SIZE];
};

struct packer *packer_new(struct bytes header) {
    struct packer *packer = xcalloc(1, sizeof *packer);
    packer->packed = xmemdup(header.data, header.size);
    packer->size = packer->capacity = header.size;
    return must(deflateInit(&packer->stream, Z_BEST_SPEED) == Z_OK ? packer : NULL);
}

static void make_room(struct packer *packer) {
    packer->packed = grow(packer->packed, &packer->capacity, packer->size + WINDOW_SIZE, 1);
    packer->stream.next_out = packer->packed + packer->size;
    packer->stream.avail_out = WINDOW_SIZE;
}

/* This ends a block. If that does not fit it fails, and is tried again later. */
static void stop_deflating(struct packer *packer) {
    make_room(packer);
    packer->storing = deflateParams(&packer->stream, Z_NO_COMPRESSION, Z_DEFAULT_STRATEGY) == Z_OK;
    packer->size += WINDOW_SIZE - packer->stream.avail_out;
}

static void drain(struct packer *packer, int flush) {
    z_stream *stream = &packer->stream;
    if (packer->size > DEFLATED_LIMIT && !packer->storing)
        stop_deflating(packer);
    stream->next_in = packer->window;
    stream->avail_in = packer->waiting;
    do {
        make_room(packer);
        deflate(stream, flush);
        packer->size += WINDOW_SIZE - stream->avail_out;
    } while (stream->avail_out == 0);
    packer->waiting = 0;
}

void pack_bytes(struct packer *packer, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        size_t part = MIN(size - done, WINDOW_SIZE - packer->waiting);
        memcpy(packer->window + packer->waiting, (const uint8_t *)data + done, part);
        done += part;
        packer->waiting += part;
        if (packer->waiting == WINDOW_SIZE)
            drain(packer, Z_NO_FLUSH);
    }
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

struct bytes packer_finish(struct packer *packer) {
    drain(packer, Z_FINISH);
    deflateEnd(&packer->stream);
    struct bytes packed = {packer->packed, packer->size};
    free(packer);
    return packed;
}

struct unpacker {
    z_stream stream;
    uint64_t limit;
    bool failed, ended;
    size_t at, filled;
    uint8_t window[WINDOW_SIZE];
};

struct unpacker *unpacker_new(struct bytes stream, uint64_t limit) {
    struct unpacker *unpacker = xcalloc(1, sizeof *unpacker);
    unpacker->limit = limit;
    unpacker->stream.next_in = stream.data;
    unpacker->stream.avail_in = MIN(stream.size, UINT_MAX);
    return must(inflateInit(&unpacker->stream) == Z_OK ? unpacker : NULL);
}

void unpacker_free(struct unpacker *unpacker) {
    inflateEnd(&unpacker->stream);
    free(unpacker);
}

static bool refill(struct unpacker *unpacker) {
    z_stream *stream = &unpacker->stream;
    stream->next_out = unpacker->window;
    stream->avail_out = WINDOW_SIZE;
    int result = inflate(stream, Z_NO_FLUSH);
    unpacker->ended = result == Z_STREAM_END;
    unpacker->at = 0;
    unpacker->filled = WINDOW_SIZE - stream->avail_out;
    return unpacker->filled && stream->total_out <= unpacker->limit;
}

void unpack_bytes(struct unpacker *unpacker, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        if (unpacker->failed || (unpacker->at == unpacker->filled && !refill(unpacker))) {
            unpacker->failed = true;
            memset(data, 0, size);
            return;
        }
        size_t part = MIN(size - done, unpacker->filled - unpacker->at);
        memcpy((uint8_t *)data + done, unpacker->window + unpacker->at, part);
        done += part;
        unpacker->at += part;
    }
}

uint64_t unpack_word(struct unpacker *unpacker, uint64_t limit) {
    uint64_t word;
    unpack_bytes(unpacker, &word, sizeof word);
    unpacker->failed |= le64toh(word) > limit;
    return unpacker->failed ? 0 : le64toh(word);
}

double unpack_real(struct unpacker *unpacker, double limit) {
    uint64_t word = unpack_word(unpacker, UINT64_MAX);
    double real;
    memcpy(&real, &word, sizeof real);
    unpacker->failed |= !(real >= 0 && real <= limit);
    return unpacker->failed ? 0 : real;
}

bool unpacker_ok(const struct unpacker *unpacker) {
    return !unpacker->failed;
}

bool unpacker_at_end(struct unpacker *unpacker) {
    if (unpacker->failed || unpacker->at < unpacker->filled)
        return false;
    if (!unpacker->ended && refill(unpacker))
        return false;
    return unpacker->ended;
}
