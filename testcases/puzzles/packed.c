/* A maze whose position is one global: an index into a flat map. A wall ends the run. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { WIDTH = 27 };

/* clang-format off */
static const char map[] =
    "###########################"
    "# #   #         #     #   #"
    "# # # # ### ### ### # ### #"
    "#   # #   # #       #     #"
    "##### ### # ############# #"
    "#     #   # #   #*  #     #"
    "# ######### # # ### # #####"
    "# #       # # #   #       #"
    "# ##### # # # ### #########"
    "# #     # # #   #         #"
    "# # ##### # ### ######### #"
    "#   # #   # #   #     #   #"
    "##### # ### # ### ### # # #"
    "# #   # #       # #   # # #"
    "# # # # ######### # ### # #"
    "#   #             #     # #"
    "###########################";
/* clang-format on */

static uint16_t cell;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int offsets[] = {-WIDTH, WIDTH, -1, 1};
    cell = WIDTH + 1;
    const uint8_t *end = data + (size < 600 ? size : 600);
    while (data < end && map[cell] != '#') {
        cell += offsets[*data++ >> 6];
        HINT(IJON_SET(cell));
        if (map[cell] == '*')
            abort();
    }
    return 0;
}
