/* A server that takes one command a byte. The bug needs a guest to become user,
 * operator and so on, rank by rank, each with its own three-command dialogue.
 * All ranks run the same code, so edges cannot tell a first promotion from a
 * wrong step at a later one. */
#include "hint.h"

#include <stdint.h>
#include <stdlib.h>

enum { RANKS = 12, COMMANDS = 8 };

static const uint8_t dialogues[RANKS][3] = {
    {1, 4, 2}, {7, 0, 3}, {5, 5, 1}, {2, 6, 0}, {3, 1, 7}, {6, 2, 4},
    {0, 7, 5}, {4, 3, 6}, {1, 1, 0}, {5, 2, 7}, {6, 4, 4}, {2, 0, 1},
};

static unsigned answer(unsigned rank, unsigned step, uint8_t command) {
    return command % COMMANDS == dialogues[rank][step] ? step + 1 : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    unsigned rank = 0, step = 0;
    for (size_t i = 0; i < size; i++) {
        step = answer(rank, step, data[i]);
        if (step == 0)
            return 0; /* A wrong command drops the connection. */
        if (step < 3)
            continue;
        step = 0;
        /* The state is XORed: take the old rank out, and put the new one in. */
        HINT(IJON_STATE(rank ^ (rank + 1)));
        if (++rank == RANKS)
            abort();
    }
    return 0;
}
