#include "sp_engine/reduce/shrink.h"

#include "sp_base/alloc.h"

#include <stdbool.h>
#include <string.h>

/* Records seldom begin at a multiple of their length, so in a short input every
 * short block is tried at every offset. */
#define SHORT_INPUT 512
#define SHORT_BLOCK 8

/* Every test costs the candidate's length, so trying each byte of an input is quadratic. Work is
 * therefore counted in bytes tested. All of it may come to this many tests of the whole input, */
#define WHOLE_TESTS 1024
/* and this much more, which is plenty for trying each byte of 8 KiB over and over. */
#define SPARE_WORK (UINT64_C(1) << 30)

/* In the first round a pass may cost this much, so 4 KiB is tried byte by byte at once. A longer
 * input is tried in a few large blocks, and each round then affords finer ones. */
#define FIRST_PASS_WORK (UINT64_C(16) << 20)
#define FIRST_PASS_TESTS 16
#define PASS_WORK_GROWTH 4

struct shrinker {
    uint8_t *best, *candidate;
    size_t size, least_cut;
    uint64_t work_left, pass_work;
    shrink_test *test;
    void *context;
    bool changed, stopped;
};

static bool try_candidate(struct shrinker *s, size_t size) {
    enum shrink_verdict verdict = s->test(s->context, (struct bytes){s->candidate, size});
    s->work_left -= MIN(s->work_left, s->size);
    s->stopped = verdict == SHRINK_STOP || !s->work_left;
    if (verdict != SHRINK_SAME)
        return false;
    memcpy(s->best, s->candidate, size);
    s->size = size;
    s->changed = true;
    return true;
}

static bool can_afford(const struct shrinker *s, size_t tests) {
    return !s->stopped && tests <= s->pass_work / s->size;
}

static bool try_without(struct shrinker *s, size_t at, size_t cut) {
    if (cut < s->least_cut)
        return false;
    memcpy(s->candidate, s->best, at);
    memcpy(s->candidate + at, s->best + at + cut, s->size - at - cut);
    return try_candidate(s, s->size - cut);
}

static void remove_blocks(struct shrinker *s, size_t length, size_t stride) {
    for (size_t at = 0; at < s->size && !s->stopped;) {
        size_t cut = MIN(length, s->size - at);
        /* The same bytes would be left as by the step before, which failed. */
        bool repeat = at >= stride && cut == length &&
                      memcmp(s->best + at - stride, s->best + at - stride + cut, stride) == 0;
        if (cut == s->size || repeat || !try_without(s, at, cut))
            at += stride;
    }
}

static bool is_filled(const uint8_t *block, size_t length) {
    return block[0] == SHRINK_FILLER && memcmp(block, block + 1, length - 1) == 0;
}

static void fill_blocks(struct shrinker *s, size_t length) {
    for (size_t at = 0; at < s->size && !s->stopped; at += length) {
        size_t span = MIN(length, s->size - at);
        if (is_filled(s->best + at, span))
            continue;
        memcpy(s->candidate, s->best, s->size);
        memset(s->candidate + at, SHRINK_FILLER, span);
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

/* Finds an exact length in a few tests, where blocks of one byte would be unaffordable. */
static void cut_tail(struct shrinker *s) {
    for (size_t cut = longest_block(s->size); cut && !s->stopped; cut /= 2)
        if (cut < s->size)
            try_without(s, s->size - cut, cut);
}

static void play_round(struct shrinker *s) {
    for (size_t length = longest_block(s->size); length && can_afford(s, s->size / length);
         length /= 2)
        remove_blocks(s, length, length);
    if (!can_afford(s, s->size))
        cut_tail(s);
    for (size_t length = SHORT_BLOCK; length > 1 && s->size <= SHORT_INPUT; length--)
        remove_blocks(s, length, 1);
    for (size_t length = longest_block(s->size); length && can_afford(s, s->size / length);
         length /= 2)
        fill_blocks(s, length);
    if (can_afford(s, UINT8_MAX))
        fill_values(s);
}

uint64_t shrink_work_limit(size_t size) {
    return SPARE_WORK + (uint64_t)WHOLE_TESTS * size;
}

size_t shrink(uint8_t *data, size_t size, size_t least_cut, shrink_test *test, void *context) {
    struct shrinker s = {.best = data,
                         .candidate = xcalloc(size + 1, 1),
                         .size = size,
                         .least_cut = least_cut,
                         .work_left = shrink_work_limit(size),
                         .pass_work = MAX(FIRST_PASS_WORK, (uint64_t)FIRST_PASS_TESTS * size),
                         .test = test,
                         .context = context,
                         .stopped = !size};
    while (!s.stopped) {
        s.changed = false;
        play_round(&s);
        if (!can_afford(&s, s.size))
            s.pass_work *= PASS_WORK_GROWTH;
        else if (!s.changed)
            break;
    }
    free(s.candidate);
    return s.size;
}
