/* A dungeon with three locked doors. Each key lies at the end of a side passage,
 * so the way on leads back over old ground: position alone is not enough. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

static const char *const dungeon[] = {
    "#######################", "# #b    #     #B  #  *#", "# ##### # # # # # # ###",
    "# #   # # # #   # #   #", "# # # # # # ##### # # #", "#   # # # # #   # # # #",
    "##### # # # # # # ### #", "#   # #   # #c# # #   #", "### # ### # ### # # # #",
    "#   #   # # #   # # # #", "# # ### ### # # # # ###", "# #  a#   # # # # #C  #",
    "# ####### # # ### ### #", "#         A #         #", "#######################",
};

struct hero {
    int column, row;
};

static unsigned inventory;

static int may_enter(char tile) {
    if (tile >= 'a' && tile <= 'c')
        inventory |= 1U << (tile - 'a');
    if (tile >= 'A' && tile <= 'C')
        return inventory >> (tile - 'A') & 1;
    return tile != '#';
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int across[] = {0, 1, 0, -1}, down[] = {-1, 0, 1, 0};
    struct hero hero = {1, 1};
    inventory = 0;
    for (size_t i = 0; i < size && i < 1024; i++) {
        int way = data[i] & 3;
        char tile = dungeon[hero.row + down[way]][hero.column + across[way]];
        if (tile == '*')
            abort();
        if (may_enter(tile)) {
            hero.column += across[way];
            hero.row += down[way];
        }
        HINT(IJON_SET(inventory << 12 | hero.row << 6 | hero.column));
    }
    return 0;
}
