/* A program with one wall of each kind. A comment names the wall on its line. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

volatile int sink;

enum mode { PLAIN, PACKED, SIGNED };

struct reader {
    unsigned options;
    enum mode mode;
};

struct reader reader;

#define STEP(n) sink += (n)

static void unpack(void) {
    STEP(1);
    STEP(2);
    STEP(3);
    STEP(4);
    STEP(5);
    STEP(6);
}

static void set_mode(enum mode mode) {
    reader.mode = mode;
}

void reader_sign(void) {
    set_mode(SIGNED);
}

void reader_allow_comments(void) {
    reader.options |= 2;
}

void reader_allow_packing(void) {
    reader.options |= 4;
}

static uint64_t digest(const uint8_t *data, size_t size) {
    uint64_t sum = 0x9e3779b97f4a7c15U;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ data[i] ^ sum >> 29) * 0xff51afd7ed558ccdU;
    return sum;
}

static void on_read(void) {
    STEP(7);
}

static void on_erase(void) { /* The table. */
    STEP(8);
    STEP(9);
}

void (*handlers[])(void) = {on_read, on_erase};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size % 2)
        set_mode(PLAIN);
    if (reader.options & 4) /* The option. */
        unpack();
    if (reader.options & 8) { /* A second way to the same code. */
        unpack();
    }
    if (reader.mode == SIGNED) { /* The mode. */
        STEP(10);
        STEP(11);
    }
    handlers[sink == -1]();
    if (size < 16)
        return 0;
    if (digest(data, size) == digest(data + 1, size - 1)) { /* The checksum. */
        STEP(12);
        STEP(13);
    }
    char word[16] = "";
    for (size_t i = 0; i + 1 < sizeof word; i++)
        word[i] = (char)('a' + data[i] % 4);
    if (strcmp(word, "open sesame") == 0) { /* The token. */
        STEP(14);
        STEP(15);
    }
    if (data[0] == 'X')
        __builtin_trap(); /* The crash. */
    return 0;
}
