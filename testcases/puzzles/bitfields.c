/* A device register made of bit-fields. One of them steps through a shift
 * register's sequence for as long as each write carries the right tag. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

struct control {
    unsigned enabled : 1;
    unsigned parity : 1;
    unsigned sequence : 5;
    unsigned lane : 3;
    unsigned writes : 10;
};

static void write_register(struct control *control, uint8_t value) {
    control->enabled = 1;
    control->parity ^= value & 1;
    control->lane = value >> 5;
    control->writes++;
    unsigned now = control->sequence;
    unsigned next = (now << 1 | ((now >> 4 ^ now >> 2) & 1)) & 31;
    unsigned matches = ((value ^ now * now * 5 / 3) & 15) == 0;
    control->sequence = matches * next + !matches;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct control control = {.sequence = 1};
    for (size_t i = 0; i < size && i < 300; i++) {
        write_register(&control, data[i]);
        HINT(IJON_SET(control.sequence));
        if (control.sequence == 16)
            abort();
    }
    return 0;
}
