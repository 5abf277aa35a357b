/* Compares of many kinds, and checksums. -DKIND=name chooses the one that aborts. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#define PUZZLE(name) __attribute__((noinline)) int name(const uint8_t *data, size_t size)
#define READ(type, at)                                                                             \
    ({                                                                                             \
        type value = 0;                                                                            \
        if (size >= (at) + sizeof value)                                                           \
            memcpy(&value, data + (at), sizeof value);                                             \
        value;                                                                                     \
    })

/* Hides a value from the optimiser, and so from the dictionary. */
static uint64_t hidden(uint64_t value) {
    volatile uint64_t kept = value;
    return kept;
}

static char text[256];

static char *as_text(const uint8_t *data, size_t size) {
    memset(text, 0, sizeof text);
    return memcpy(text, data, size < sizeof text ? size : sizeof text - 1);
}

/* Numbers */

PUZZLE(float_range) {
    float value = READ(float, 4);
    return value > 1234.56 && value < 1234.561;
}

PUZZLE(long_double) {
    return READ(long double, 0) == 2.718281828459045235L;
}

PUZZLE(real_text) {
    double value = strtod(as_text(data, size), NULL);
    return value > 6.02214e23 && value < 6.02215e23;
}

PUZZLE(scaled_real) {
    float value = READ(float, 0) * (float)hidden(3) + 0.25F;
    return value > 70001.5F && value < 70001.75F;
}

PUZZLE(five_bytes) {
    return (READ(uint64_t, 2) >> 24) == hidden(0x9a8b7c6d5e);
}

PUZZLE(wide_range) {
    unsigned __int128 low =
        (unsigned __int128)hidden(0x1122334455667788) << 64 | 0x99aabbccddeeff00;
    unsigned __int128 value = READ(unsigned __int128, 1);
    return value > low && value < low + hidden(9);
}

/* Transformed numbers */

PUZZLE(xored) {
    return (READ(uint64_t, 3) ^ hidden(0x5bd1e9955bd1e995)) == hidden(0x1234567890abcdef);
}

PUZZLE(bit_field) {
    return (READ(uint64_t, 0) >> hidden(13) & 0x7ffffff) == hidden(0x5a5a5a5);
}

PUZZLE(product) {
    return READ(uint32_t, 4) * (uint32_t)hidden(0x9e3779b1) + 7 == (uint32_t)hidden(0xc0ffee11);
}

PUZZLE(square) {
    uint64_t side = READ(uint32_t, 2);
    return side * side / hidden(3) == UINT64_C(1234567891) * 1234567891 / 3;
}

PUZZLE(xorshift) {
    uint32_t value = READ(uint32_t, 0);
    value ^= value << 13, value ^= value >> 17, value ^= value << 5;
    return value == (uint32_t)hidden(0x600df00d);
}

PUZZLE(varint) {
    uint64_t value = 0;
    for (size_t i = 0; i < size && i < 9; i++) {
        value |= (uint64_t)(data[i] & 0x7f) << 7 * i;
        if (data[i] < 0x80)
            return value == hidden(987654321987);
    }
    return 0;
}

/* Strings */

PUZZLE(long_string) {
    static char wanted[151];
    for (size_t i = 0; i < sizeof wanted - 1; i++)
        wanted[i] = (char)('A' + i * i % 53);
    return strcmp(as_text(data, size), wanted) == 0;
}

PUZZLE(by_pointer) {
    int (*volatile compare)(const char *, const char *) = strcasecmp;
    static char wanted[] = "open sesame, please";
    return compare(as_text(data, size), wanted) == 0;
}

PUZZLE(capitals) {
    static char wanted[] = "STARTTLS NOW";
    for (char *at = as_text(data, size); *at; at++)
        *at = (char)toupper((unsigned char)*at);
    return strcmp(text, wanted) == 0;
}

PUZZLE(key_stream) {
    as_text(data, size);
    for (size_t i = 0; i < 12; i++)
        text[i] = (char)(text[i] ^ hidden(i * 37 + 5));
    return memcmp(text, "Hello, world", 12) == 0;
}

PUZZLE(substitution) {
    as_text(data, size);
    for (size_t i = 0; i < 6; i++)
        text[i] = (char)((text[i] & 0xff) * (text[i] & 0xff) * 2 + text[i] * hidden(77));
    for (size_t i = 0; i < 6; i++)
        text[i] = (char)((text[i] & 0xff) >> 3 | text[i] << 5);
    return memcmp(text, "Secret", 6) == 0;
}

PUZZLE(base64) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t decoded[64] = {0};
    unsigned held = 0, bits = 0, made = 0;
    for (const char *at = as_text(data, size), *digit;
         *at && made < sizeof decoded && (digit = strchr(digits, *at)); at++) {
        held = held << 6 | (unsigned)(digit - digits);
        if ((bits += 6) >= 8)
            decoded[made++] = (uint8_t)(held >> (bits -= 8));
    }
    uint32_t word;
    memcpy(&word, decoded + 11, sizeof word);
    return memcmp(decoded + 1, "admin:toor", 10) == 0 && word == hidden(0xfee1dead);
}

PUZZLE(hex_pairs) {
    uint8_t decoded[8] = {0};
    as_text(data, size);
    for (size_t i = 0; i < sizeof decoded && isxdigit(text[2 * i]); i++)
        decoded[i] = (uint8_t)strtol((char[]){text[2 * i], text[2 * i + 1], 0}, NULL, 16);
    return memcmp(decoded, "\x89PNG\r\n\x1a\n", sizeof decoded) == 0;
}

__attribute__((noinline)) int text_equal(const char *left, const char *right) {
    unsigned differences = 0;
    do
        differences |= *left ^ *right;
    while (*left++ && *right++);
    return !differences;
}

PUZZLE(own_comparer) {
    as_text(data, size);
    return size > 9 && text_equal(text + 4, "Transfer-Encoding");
}

static uint32_t hash(const uint8_t *data, size_t size) {
    uint32_t sum = 71;
    while (size--)
        sum = (sum ^ *data++) * 0x01000193, sum ^= sum >> 15;
    return sum;
}

/* The first word is looked up by its hash. */
PUZZLE(hashed_keyword) {
    static const char *volatile const keywords[] = {"begin", "savepoint", "end"};
    size_t length = 0;
    while (length < size && isalpha(data[length]))
        length++;
    return hash(data, length) == hash((const uint8_t *)keywords[1], strlen(keywords[1]));
}

/* libc's splitting and converting */

PUZZLE(scanned) {
    int major = 0, minor = 0;
    return sscanf(as_text(data, size), "RTSP/%d.%d;seq", &major, &minor) == 2 &&
           major == (int)hidden(31337) && minor == (int)hidden(424242);
}

PUZZLE(split) {
    char *name = strtok(as_text(data, size), "|"), *value = name ? strtok(NULL, "|") : NULL;
    char *colon = value ? strchr(value, '~') : NULL;
    return colon && atol(colon + 1) == (long)hidden(77001234);
}

/* Checksums. Each hides a counter that many edits in a row must raise. */

static int is_climbed(const uint8_t *data, size_t size) {
    size_t steps = 0;
    while (steps < size && steps < 6 && data[steps] == hidden(0xa0 + 7 * steps))
        steps++;
    return steps == 6;
}

PUZZLE(nested_sums) {
    return size >= 16 && READ(uint32_t, 0) == hash(data + 4, size - 4) &&
           READ(uint32_t, size - 4) == hash(data + 4, size - 8) && is_climbed(data + 4, size - 8);
}

PUZZLE(digest) {
    uint32_t sums[5];
    if (size < 8 + sizeof sums)
        return 0;
    for (size_t i = 0; i < 5; i++)
        sums[i] = hash(data + sizeof sums, size - sizeof sums) * (uint32_t)(2 * i + 3);
    return memcmp(data, sums, hidden(sizeof sums)) == 0 && is_climbed(data + sizeof sums, 8);
}

PUZZLE(sum_in_text) {
    char *star = strchr(as_text(data, size), '*');
    return star && strtoul(star + 1, NULL, 16) == hash(data, star - text) % 65521 &&
           is_climbed(data, star - text);
}

/* It passes only if its two sums differ, which forgiving them would hide. No input does. */
PUZZLE(only_when_forgiven) {
    uint32_t stored = READ(uint32_t, 0), sum = size > 8 ? hash(data + 4, size - 4) : ~stored;
    return stored == sum && hidden(stored) - hidden(hash(data + 4, size - 4)) > 5;
}

__attribute__((noinline)) int register_with_name(void *cookie, const char *name) {
    return hidden((uintptr_t)cookie + name[0]) == 1;
}

/* No hook may read what the program does not: a handle, or past the end of a mapping. */
PUZZLE(unreadable) {
    static char *pages;
    if (!pages) {
        pages = mmap(NULL, 2 * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(memset(pages, '1', 65536) + 65536, 65536, PROT_NONE);
        pages[65535] = '\n';
    }
    char *line = pages + 65530;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return register_with_name((void *)(uintptr_t)(0x100001 + READ(uint8_t, 0)), "name") ||
           register_with_name(pages + 65540, "name") || !memchr(line, '\n', hidden(100)) ||
           strtol(line, NULL, 10) != 11111;
}

PUZZLE(twin_fields) {
    return size > 12 && READ(uint32_t, 0) == READ(uint32_t, 4) && hidden(data[12]) > UINT8_MAX;
}

#ifndef KIND
#define KIND xored
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (KIND(data, size))
        abort();
    return 0;
}

#ifdef WITH_MAIN
int main(void) {
    static uint8_t data[sizeof text];
#ifdef WITH_LOOP
    while (__AFL_LOOP(1))
#endif
        LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
    return 0;
}
#endif
