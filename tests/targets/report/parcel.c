/* A parser with a feature that its harness never turns on, and a function that nothing calls. */
#include <stddef.h>
#include <stdint.h>

struct parser {
    int unpacks;
    unsigned sum;
};

struct parser parser;
volatile unsigned sink;

__attribute__((noinline)) static void unpack(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (data[i] == 'r')
            sink = sink * 3; /* Never runs. */
        else if (data[i] == 'l')
            sink = sink + data[0];
        sink = sink ^ 5;
    }
}

void parser_reset(void) {
    parser.sum = 0;
    sink = 1;
    sink = 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sink = size; /* Always runs: </pre><script>&amp; */

    if (parser.unpacks)
        unpack(data, size);

    if (size > 2 && data[0] == 'p')
        sink = data[1];
    return 0;
}
