/* Aborts behind one obstacle, chosen with -DROADBLOCK=name, that random edits cannot pass. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define OBSTACLE(name) __attribute__((unused)) static bool name(const uint8_t *data, size_t size)

static volatile int sink;

static uint64_t big(const uint8_t *at, size_t width) {
    uint64_t value = 0;
    while (width--)
        value = value << 8 | *at++;
    return value;
}

static const char *as_text(const uint8_t *data, size_t size) {
    static char text[256];
    size = size < sizeof text ? size : sizeof text - 1;
    text[size] = '\0';
    return memcpy(text, data, size);
}

/* The compiler must not see through a value, or it would fold the obstacle away. */
static uint64_t opaque(uint64_t value) {
    __asm__("" : "+r"(value));
    return value;
}

OBSTACLE(magic) {
    uint64_t first;
    if (size < 300)
        return false;
    memcpy(&first, data + 100, sizeof first);
    if (first != 0x1badc0de5eedf00dU)
        return false;
    sink++;
    return opaque(big(data + 251, 4)) == 0xcafe1234;
}

OBSTACLE(both_at_once) {
    return size >= 8 && opaque(opaque(big(data, 4)) == 0x91827364) &
                            opaque(opaque(big(data + 4, 4)) == 0x55aa1234);
}

OBSTACLE(range) {
    return size >= 16 && opaque((uint32_t)big(data + 9, 4) - 0x7a5b3c00U) < 3;
}

OBSTACLE(cases) {
    switch (size < 4 ? 0 : big(data, 4)) {
    case 0x49484452:
        sink += 3;
        return false;
    case 0x74455874:
        sink ^= 5;
        return false;
    case 0x7a9c01fe:
        return true;
    default:
        return false;
    }
}

OBSTACLE(strings) {
    const char *text = as_text(data, size);
    if (strncasecmp(text, "content-type:", 13) != 0)
        return false;
    return strcmp(text + 13, "application/octet-stream") == 0;
}

OBSTACLE(letters) {
    static const char *volatile hidden = "incomprehensibilities";
    const char *word = hidden;
    const char *text = as_text(data, size);
    while (*word && *word == *text)
        word++, text++;
    return !*word;
}

OBSTACLE(decimal) {
    const char *equals = strchr(as_text(data, size), '=');
    return equals && strtol(equals + 1, NULL, 10) == -918273645;
}

static uint32_t hash(const uint8_t *data, size_t size) {
    uint32_t sum = 2166136261U;
    while (size--)
        sum = (sum ^ *data++) * 16777619U;
    return sum;
}

OBSTACLE(checksum) {
    return size >= 12 && hash(data + 4, size - 4) == big(data, 4);
}

/* Three records in each other, each with a length and a terminator. The
 * innermost must grow, which takes all three lengths changing with it. */
OBSTACLE(nested) {
    for (int depth = 0; depth < 3; depth++) {
        if (size < 4)
            return false;
        size_t length = opaque(big(data, 2));
        if (length > size - 3 || data[2 + length] != 0xe0 + depth)
            return false;
        data += 2;
        size = length;
    }
    return opaque(size / 4) > 3;
}

/* A hash hides the word from compare logging; only a dictionary has it. */
OBSTACLE(password) {
    return size >= 9 && hash(data, 9) == hash((const uint8_t *)"op\0n \"s\\\xff", 9);
}

/* Only a long input will do, and nothing rewards the way there. */
OBSTACLE(long_input) {
    (void)data;
    return opaque(size >> 12) != 0;
}

/* Never aborts. Most mutants of one input hang. */
OBSTACLE(tar_pit) {
    if (size >= 100 && hash(data, 11) == hash((const uint8_t *)"the tar pit", 11))
        while (opaque(data[size - 1] | (size - 100)))
            sink++;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (ROADBLOCK(data, size))
        abort();
    return 0;
}
