/* Only a very long input has anything to solve. Each run adds 'L' or 's' to the file RUN_LOG. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONG_INPUT 200000

#define TEST_NEXT_WORD                                                                             \
    memcpy(&word, data += sizeof word, sizeof word);                                               \
    matches += word == 0x9e3779b9U * (__COUNTER__ + 1);

static volatile int matches;
static int run_log;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *path = getenv("RUN_LOG");
    run_log = path ? open(path, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
    return 0;
}

#define TEST_4 TEST_NEXT_WORD TEST_NEXT_WORD TEST_NEXT_WORD TEST_NEXT_WORD
#define TEST_16 TEST_4 TEST_4 TEST_4 TEST_4
#define TEST_64 TEST_16 TEST_16 TEST_16 TEST_16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t word;
    if (write(run_log, size >= LONG_INPUT ? "L" : "s", 1) == 1 && size >= LONG_INPUT) {
        TEST_64 TEST_64 TEST_64 TEST_64
    }
    return 0;
}
