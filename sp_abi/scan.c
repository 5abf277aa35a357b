/* Finding and the wide test do not branch on what a group holds: that is as good
 * as random, and one wrong guess costs more than judging a group. */
#include "sp_abi/scan.h"

#include "sp_abi/cells.h"

typedef uint64_t word __attribute__((may_alias));
typedef uint64_t pair __attribute__((vector_size(16), may_alias));

#define WORDS_PER_GROUP (SP_GROUP_SIZE / sizeof(word))

static uint32_t find_portable(uint32_t *groups, const uint8_t *counters, uint32_t size) {
    uint32_t count = 0;
    for (uint32_t offset = 0; offset < size; offset += SP_GROUP_SIZE) {
        const pair *p = (const pair *)(counters + offset);
        pair any = p[0] | p[1] | p[2] | p[3] | p[4] | p[5] | p[6] | p[7];
        groups[count] = offset;
        count += (any[0] | any[1]) != 0;
    }
    return count;
}

static bool has_news_portable(const struct sp_scan *scan, const uint8_t *counters,
                              const uint8_t *seen) {
    uint8_t news = 0;
    for (uint32_t i = 0; i < scan->count; i++)
        for (uint32_t at = scan->groups[i]; at < scan->groups[i] + SP_GROUP_SIZE; at += 8)
            if (*(const word *)(counters + at))
                for (uint32_t k = at; k < at + 8; k++)
                    news |= sp_count_class(counters[k]) & ~seen[k];
    return news != 0;
}

#ifdef __x86_64__

#include <cpuid.h>
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

static __attribute__((target("xsave"))) bool has_avx2(void) {
    unsigned a, b, c, d;
    bool saves_wide_registers =
        __get_cpuid(1, &a, &b, &c, &d) && c & bit_OSXSAVE && (_xgetbv(0) & 6) == 6;
    return saves_wide_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

static AVX2 uint32_t find_wide(uint32_t *groups, const uint8_t *counters, uint32_t size) {
    uint32_t count = 0;
    for (uint32_t offset = 0; offset < size; offset += SP_GROUP_SIZE) {
        const __m256i *v = (const __m256i *)(counters + offset);
        __m256i any = v[0] | v[1] | v[2] | v[3];
        groups[count] = offset;
        count += !_mm256_testz_si256(any, any);
    }
    return count;
}

/* A count's class is the greater of the classes of its two halves. */
static inline AVX2 __m256i classes_of(__m256i counts) {
    const __m256i of_low = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 4, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16));
    const __m256i of_high = _mm256_broadcastsi128_si256(_mm_setr_epi8(
        0, 32, 64, 64, 64, 64, 64, 64, -128, -128, -128, -128, -128, -128, -128, -128));
    const __m256i half = _mm256_set1_epi8(15);
    return _mm256_max_epu8(_mm256_shuffle_epi8(of_low, counts & half),
                           _mm256_shuffle_epi8(of_high, _mm256_srli_epi16(counts, 4) & half));
}

static AVX2 bool has_news_wide(const struct sp_scan *scan, const uint8_t *counters,
                               const uint8_t *seen) {
    __m256i news = _mm256_setzero_si256();
    for (uint32_t i = 0; i < scan->count; i++) {
        const __m256i *v = (const __m256i *)(counters + scan->groups[i]);
        const __m256i_u *old = (const __m256i_u *)(seen + scan->groups[i]);
        news |= (classes_of(v[0]) & ~old[0]) | (classes_of(v[1]) & ~old[1]) |
                (classes_of(v[2]) & ~old[2]) | (classes_of(v[3]) & ~old[3]);
    }
    return !_mm256_testz_si256(news, news);
}

#else

#define has_avx2() false
#define find_wide find_portable
#define has_news_wide has_news_portable

#endif

void sp_scan_init(struct sp_scan *scan) {
    scan->wide = has_avx2();
    scan->count = 0;
}

void sp_scan_find(struct sp_scan *scan, const uint8_t *counters, uint32_t size) {
    if (scan->wide)
        scan->count = find_wide(scan->groups, counters, size);
    else
        scan->count = find_portable(scan->groups, counters, size);
}

bool sp_scan_has_news(const struct sp_scan *scan, const uint8_t *counters, const uint8_t *seen) {
    if (scan->wide)
        return has_news_wide(scan, counters, seen);
    return has_news_portable(scan, counters, seen);
}

uint32_t sp_scan_list_hits(const struct sp_scan *scan, const uint8_t *counters, uint32_t *hits,
                           uint32_t limit) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < scan->count; i++) {
        for (uint32_t w = 0, at = scan->groups[i]; w < WORDS_PER_GROUP; w++, at += 8) {
            if (!*(const word *)(counters + at))
                continue;
            for (uint32_t k = at; k < at + 8 && count < limit; k++) {
                uint8_t hit_count = counters[k];
                hits[count] = sp_hit(k, hit_count);
                count += hit_count != 0;
            }
        }
    }
    return count;
}

uint64_t sp_scan_pattern(const struct sp_scan *scan, const uint8_t *counters) {
    const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t hash = 0;
    for (uint32_t i = 0; i < scan->count; i++) {
        const word *words = (const word *)(counters + scan->groups[i]);
        for (uint32_t half = 0; half < WORDS_PER_GROUP; half += 8) {
            uint64_t touched = 0; /* One bit for each of 64 counters. */
            for (uint32_t w = 0; w < 8; w++) {
                uint64_t counts = words[half + w];
                touched |= ((counts | ((counts & low_bits) + low_bits)) & ~low_bits) >> w;
            }
            hash = sp_mix(hash + scan->groups[i]) ^ touched;
        }
    }
    return sp_mix(hash);
}

void sp_scan_clear(const struct sp_scan *scan, uint8_t *counters) {
    for (uint32_t i = 0, count = scan->count; i < count; i++) {
        pair *p = (pair *)(counters + scan->groups[i]);
        p[0] = p[1] = p[2] = p[3] = p[4] = p[5] = p[6] = p[7] = (pair){0};
    }
}
