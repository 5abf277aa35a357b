/* The depth is nowhere but in a pointer into the heap, and a wrong push undoes three right ones. */
#include <stdint.h>
#include <stdlib.h>

enum { ROOM = 150 };

struct machine {
    int *bottom, *top;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct machine machine = {.bottom = malloc(ROOM * sizeof(int))};
    machine.top = machine.bottom;
    for (size_t at = 0; at < size; at++) {
        if (data[at] % 16 == (machine.top - machine.bottom) * 7 / 3 % 16)
            *machine.top++ = data[at];
        else if (machine.top >= machine.bottom + 3)
            machine.top -= 3;
        if (machine.top == machine.bottom + ROOM)
            abort();
    }
    free(machine.bottom);
    return 0;
}
