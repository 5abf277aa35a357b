/* After a header come records. One kind sets an option, but a file that has it ends early; another
 * kind reads the option. All are sealed, so that each is valid only if it is whole and in its
 * place. */
#include <stdint.h>
#include <stdlib.h>

enum { HEADER_SIZE = 600, RECORD_SIZE = 40, OPTION = 1, PICTURE = 2, END = 3 };

struct decoder {
    int option, pictures;
};

static unsigned is_broken(const uint8_t *bytes, int size) {
    unsigned wrong = 0, seal = bytes[0];
    for (int i = 1; i < size; i++) {
        seal = (seal * 167 + i) % 251;
        wrong |= seal ^ bytes[i];
    }
    return wrong;
}

__attribute__((noinline)) void draw(struct decoder *decoder) {
    if (decoder->option == 7)
        abort();
    decoder->pictures++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct decoder decoder = {0};
    if (size < HEADER_SIZE || is_broken(data, HEADER_SIZE))
        return 0;
    for (size_t at = HEADER_SIZE; at + RECORD_SIZE <= size; at += RECORD_SIZE) {
        if (is_broken(data + at, RECORD_SIZE) || data[at] == END)
            break;
        if (data[at] == OPTION)
            decoder.option = 7;
        else if (data[at] == PICTURE)
            draw(&decoder);
    }
    return 0;
}
