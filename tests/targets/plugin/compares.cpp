// Compares that input must satisfy, and some that no input can.
#include <cstdint>
#include <cstring>
#include <string>
#include <strings.h>

static volatile int hits;
static int (*volatile chosen)(const void *, const void *, size_t) = memcmp;

__attribute__((noinline)) static bool has_prefix(const char *text, const char *prefix) {
    while (*prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

template <typename T> static T word(const char *text) {
    T value;
    memcpy(&value, text, sizeof value);
    return value;
}

extern "C" void subject(const char *text) {
    if (word<uint32_t>(text) == 0xcafef00d)
        hits = 1;
    if (word<uint64_t>(text) == word<uint64_t>(text + 1))
        hits = 2;
    switch (word<uint16_t>(text + 2)) {
    case 0x1234:
        hits = 3;
        break;
    case 0x5678:
        hits = 4;
        break;
    case 0x9abc:
        hits = 5;
        break;
    default:
        break;
    }
    if (memcmp(text, "RI\0F", 4) == 0)
        hits = 6;
    if (memcmp(text, "eleven byte", 11) == 0)
        hits = 7;
    if (strcmp(text, "keyword") == 0)
        hits = 8;
    if (strncasecmp(text, "Header: ignored", 7) == 0)
        hits = 9;
    if (strstr(text, "needle"))
        hits = 10;
    if (std::string(text) == "object")
        hits = 11;
    if (has_prefix(text, "homemade"))
        hits = 12;
    if (word<double>(text) < 1.5)
        hits = 13;
    if (word<__uint128_t>(text) == ((__uint128_t)0x1122 << 64 | 0x3344))
        hits = 14;
    if (chosen(text, "pointed at", 10) == 0)
        hits = 15;
    if (memcmp(text, text + 6, 9) == 0)
        hits = 16;
    for (int round = 0; round < 777; round++)
        hits = 17;
}
