/* The maze of maze_easy.c and maze_hard.c. Each input byte is a step. */
#include "hint.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static const char *const maze[] = {
    "#################", //
    "#   #     #     #", //
    "### # ### # ### #", //
    "#   # #   #   # #", //
    "# ### # ##### # #", //
    "#     #     # # #", //
    "########### # # #", //
    "#     #     # # #", //
    "# ### # ##### # #", //
    "# #*# #       # #", //
    "# # # ######### #", //
    "#   #           #", //
    "#################", //
};

/* Aborts at the '*'. A step into a wall ends a strict game, and is wasted in another. */
static void walk(const uint8_t *steps, size_t count, bool strict) {
    int x = 1, y = 1;
    for (size_t i = 0; i < count && i < 400; i++) {
        static const int8_t moves[4][2] = {{0, -1}, {1, 0}, {0, 1}, {-1, 0}};
        const int8_t *move = moves[steps[i] % 4];
        char ahead = maze[y + move[1]][x + move[0]];
        if (ahead == '*')
            abort();
        if (ahead == '#' && strict)
            return;
        x += move[0] * (ahead != '#');
        y += move[1] * (ahead != '#');
        HINT(IJON_SET(ijon_hashint(x, y)));
    }
}
