/* Walls only stop the player, so nearly every input plays to its end, and the
 * length of a game says nothing about how far it got. */
#include "maze.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    walk(data, size, false);
    return 0;
}
