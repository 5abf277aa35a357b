/* A platform game of three levels, with pits, patrolling enemies, and routes
 * that end at a wall. A byte holds the buttons for two frames: bit 0 jumps, and
 * bits 1 and 2 choose among left, right, right and a sprint. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { LEVELS = 3, ROWS = 9, COLUMNS = 88, TILE = 8, ENEMIES = 4 };

/* clang-format off */
static const char levels[LEVELS][ROWS][COLUMNS + 1] = {{
    "#                                                                                      F",
    "#                                                                                      F",
    "#                                                                                      F",
    "#                                                                                      F",
    "#                                   ###                                                F",
    "#                             ###                        #                   ##        F",
    "#            #           ##                 #           ##            #      ##        F",
    "#      e     #           ##                 #    e     ###        e   #      ##    e   F",
    "#################   ########            ##################   ############   ############",
}, {
    "#                                                                                      F",
    "#                                                                                      F",
    "#                                                                                      F",
    "#                   ####   ####   #########                    ###   ###   #####       F",
    "#              ###                        #               ###                  #       F",
    "#          ##                             #           ##                       #       F",
    "#                                         #                                    #       F",
    "#        #          e                 e   #      e  #               e          #       F",
    "##############################################   #################################   ###",
}, {
    "#                                 #                                        #           F",
    "#                                 #                                        #           F",
    "#                                 #                                        #           F",
    "#             #####################                     ####################           F",
    "#         ##                                        ##                                 F",
    "#      ##                                        ##                                    F",
    "#                                         #                                      #     F",
    "#            e            e               #              e           e           #     F",
    "#################   ###########   ###########   ##############   ##########   ##########",
}};
/* clang-format on */

struct actor {
    int x, y, dx, dy;
};

struct game {
    int level;
    struct actor player, enemies[ENEMIES];
};

static char tile_at(const struct game *game, int x, int y) {
    if (y < 0)
        return '#';
    return y / TILE < ROWS && x / TILE < COLUMNS ? levels[game->level][y / TILE][x / TILE] : ' ';
}

static void start_level(struct game *game, int level) {
    game->level = level;
    game->player = (struct actor){.x = 2 * TILE, .y = 8 * TILE - 1};
    int count = 0;
    for (int column = 0; column < COLUMNS; column++)
        if (levels[level][7][column] == 'e')
            game->enemies[count++] = (struct actor){column * TILE, 8 * TILE - 1, -1, 0};
}

static void move(const struct game *game, struct actor *actor) {
    if (tile_at(game, actor->x + actor->dx, actor->y) != '#')
        actor->x += actor->dx;
    actor->dy += actor->dy < 4;
    for (int left = abs(actor->dy); left > 0 && actor->dy; left--) {
        int step = actor->dy > 0 ? 1 : -1;
        if (tile_at(game, actor->x, actor->y + step) == '#')
            actor->dy = 0;
        else
            actor->y += step;
    }
}

/* Returns 0 when the player dies. */
static int frame(struct game *game, uint8_t buttons) {
    static const int speeds[] = {-2, 2, 2, 3};
    struct actor *player = &game->player;
    player->dx = speeds[buttons >> 1 & 3];
    if (buttons & 1 && tile_at(game, player->x, player->y + 1) == '#')
        player->dy = -8;
    move(game, player);
    for (int i = 0; i < ENEMIES; i++) {
        struct actor *enemy = &game->enemies[i];
        int ahead = enemy->x + enemy->dx;
        if (tile_at(game, ahead, enemy->y) != ' ' && tile_at(game, ahead, enemy->y) != 'e')
            enemy->dx = -enemy->dx;
        else if (tile_at(game, ahead, enemy->y + 1) != '#')
            enemy->dx *= -1;
        move(game, enemy);
        if (abs(enemy->x - player->x) < 5 && abs(enemy->y - player->y) < TILE)
            return 0;
    }
    if (tile_at(game, player->x, player->y) == 'F') {
        if (game->level + 1 == LEVELS)
            abort();
        start_level(game, game->level + 1);
    }
    HINT(ijon_max(game->level * 16 + player->y / TILE, player->x));
    return player->y < ROWS * TILE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct game game;
    start_level(&game, 0);
    for (size_t i = 0; i < 2 * size && i < 4096 && frame(&game, data[i / 2]); i++)
        continue;
    return 0;
}
