#include "sp_engine/reduce/shrink.h"

#include "sp_base/alloc.h"

#include <stdbool.h>
#include <string.h>

/* Records seldom begin at a multiple of their length, so in a short input every
 * short block is tried at every offset. */
#define SHORT_INPUT 512
#define SHORT_BLOCK 8

struct shrinker {
    uint8_t *best, *candidate;
    size_t size;
    shrink_test *test;
    void *context;
    bool changed, stopped;
};

static bool try_candidate(struct shrinker *s, size_t size) {
    enum shrink_verdict verdict = s->test(s->context, (struct bytes){s->candidate, size});
    s->stopped = verdict == SHRINK_STOP;
    if (verdict != SHRINK_SAME)
        return false;
    memcpy(s->best, s->candidate, size);
    s->size = size;
    s->changed = true;
    return true;
}

static void remove_blocks(struct shrinker *s, size_t length, size_t stride) {
    for (size_t at = 0; at < s->size && !s->stopped;) {
        size_t cut = MIN(length, s->size - at);
        /* The same bytes would be left as by the step before, which failed. */
        bool repeat = at >= stride && cut == length &&
                      memcmp(s->best + at - stride, s->best + at - stride + cut, stride) == 0;
        if (cut < s->size && !repeat) {
            memcpy(s->candidate, s->best, at);
            memcpy(s->candidate + at, s->best + at + cut, s->size - at - cut);
            if (try_candidate(s, s->size - cut))
                continue;
        }
        at += stride;
    }
}

static void fill_blocks(struct shrinker *s, size_t length) {
    for (size_t at = 0; at < s->size && !s->stopped; at += length) {
        memcpy(s->candidate, s->best, s->size);
        memset(s->candidate + at, SHRINK_FILLER, MIN(length, s->size - at));
        if (memcmp(s->candidate, s->best, s->size) != 0)
            try_candidate(s, s->size);
    }
}

/* Bytes that need only agree with each other have to change together. */
static void fill_values(struct shrinker *s) {
    for (int value = 0; value <= UINT8_MAX && !s->stopped; value++) {
        if (value == SHRINK_FILLER || !memchr(s->best, value, s->size))
            continue;
        for (size_t i = 0; i < s->size; i++)
            s->candidate[i] = s->best[i] == value ? SHRINK_FILLER : s->best[i];
        try_candidate(s, s->size);
    }
}

static size_t longest_block(size_t size) {
    size_t length = 1;
    while (length * 2 < size)
        length *= 2;
    return length;
}

size_t shrink(uint8_t *data, size_t size, shrink_test *test, void *context) {
    struct shrinker s = {data, xcalloc(size + 1, 1), size, test, context, .changed = true};
    while (s.changed && !s.stopped) {
        s.changed = false;
        for (size_t length = longest_block(s.size); length; length /= 2)
            remove_blocks(&s, length, length);
        for (size_t length = SHORT_BLOCK; length > 1 && s.size <= SHORT_INPUT; length--)
            remove_blocks(&s, length, 1);
        for (size_t length = longest_block(s.size); length; length /= 2)
            fill_blocks(&s, length);
        fill_values(&s);
    }
    free(s.candidate);
    return s.size;
}
