/* A step into a wall ends the game, so a wrong step is found out at once. */
#include "maze.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    walk(data, size, true);
    return 0;
}
