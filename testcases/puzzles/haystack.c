/* A maze among 1,000 variables that do not matter. Each input byte is also
 * handed to one of 125 meters, whose eight variables count, wander, switch and
 * hash, much as real state would. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

#define METER(n)                                                                                   \
    static struct meter##n {                                                                       \
        int calls, total, drift, mode, peak;                                                       \
        unsigned seen, hash;                                                                       \
    } meter##n;                                                                                    \
    static void feed##n(int byte) {                                                                \
        int sample = (byte * (n) >> 2) & 63;                                                       \
        meter##n.calls++;                                                                          \
        meter##n.total += sample;                                                                  \
        meter##n.drift += (sample & 2) - 1;                                                        \
        meter##n.mode = (meter##n.mode * 3 + sample) % 7;                                          \
        meter##n.peak = sample > meter##n.peak ? sample : meter##n.peak;                           \
        meter##n.seen |= 1U << sample % 6;                                                         \
        meter##n.hash = meter##n.hash * 33 + sample;                                               \
    }
#define FEED(n) feed##n,
#define RESET(n) meter##n = (struct meter##n){0};
#define FIVE(F, n) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5)
#define TWENTY_FIVE(F, n) FIVE(F, n##1) FIVE(F, n##2) FIVE(F, n##3) FIVE(F, n##4) FIVE(F, n##5)
#define ALL(F)                                                                                     \
    TWENTY_FIVE(F, 1) TWENTY_FIVE(F, 2) TWENTY_FIVE(F, 3) TWENTY_FIVE(F, 4) TWENTY_FIVE(F, 5)

ALL(METER)
static void (*const feeds[])(int) = {ALL(FEED)};

static const char *const floor_plan[] = {
    "#######################", "#   #      *#   #     #", "### ### # ### # # # # #",
    "#   #   # #   # # # # #", "# ### ##### ### # # # #", "#   #     # # #   # # #",
    "### ##### # # ##### # #", "#   #   #   #   #   # #", "# ### # # ### # # ### #",
    "#     # #     # # #   #", "####### ######### # ###", "#     #   #       #   #",
    "# ### ### # ######### #", "#   #       #         #", "#######################",
};

static struct cart { int aisle, shelf; } cart;

static void push_cart(int way) {
    int aisle = cart.aisle + (way == 0) - (way == 1);
    int shelf = cart.shelf + (way == 2) - (way == 3);
    if (floor_plan[aisle][shelf] == '*')
        abort();
    if (floor_plan[aisle][shelf] == '#')
        return;
    cart.aisle = aisle;
    cart.shelf = shelf;
    HINT(IJON_SET(aisle << 6 | shelf));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ALL(RESET)
    cart.aisle = cart.shelf = 1;
    for (size_t i = 0; i < size && i < 400; i++) {
        feeds[(data[i] + i / 16) % 125](data[i] + (int)i);
        push_cart(data[i] & 3);
    }
    return 0;
}
