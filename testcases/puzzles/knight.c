/* A knight on stepping stones. Its square is an array of two, which a helper
 * changes through pointers. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { FILES = 40, RANKS = 18 };

static const char stones[RANKS][FILES + 1] = {
    "   #### ## #  #  ###  #    #  # ##  # ##", "      #  # #### #   ##### ####   #  #  #",
    " ###  #    # ### # ### ##    ##  ## #   ", " #### ###### ##   ###  ## ## #########  ",
    " # ############# ##### ## ###  #    ### ", "  # ## # #   # ###      #  ### ## # *  #",
    "# ##   #   ###########  ###### ###### # ", "  ### ########   # #### #### ## # ##### ",
    " #### ## ####    # ### ##    ##  # #### ", " ## # ###    ###### #  ##  ###  # ##### ",
    "##     ###  #### #  ## ##  ##  ####    #", " ## # ###  ### # #  ## ### ### ##    #  ",
    " # ###### ###########   ## ###### ##### ", "    # ######     # ##  ####   ## #######",
    " #####    # ##  ####### #######   ## #  ", " ##  ##     ### ##  ### ## #### ###    #",
    " ##  ######  ### #   ## #   #   ###  ## ", "#       ###   ## ##       ##    ###  ## ",
};

static void leap(int *file, int *rank, int code) {
    int wide = code & 1 ? 2 : 1, tall = 3 - wide;
    int to_file = code & 2 ? *file - wide : *file + wide;
    int to_rank = code & 4 ? *rank - tall : *rank + tall;
    if (to_file < 0 || to_file >= FILES || to_rank < 0 || to_rank >= RANKS ||
        stones[to_rank][to_file] == '#')
        return;
    *file = to_file;
    *rank = to_rank;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int square[2] = {0, 0};
    for (size_t i = 0; i < size && i < 400; i++) {
        leap(&square[0], &square[1], data[i]);
        HINT(IJON_SET(square[1] << 6 | square[0]));
        if (stones[square[1]][square[0]] == '*')
            abort();
    }
    return 0;
}
