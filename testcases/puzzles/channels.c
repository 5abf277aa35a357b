/* Three channels of one type. Two replay good traffic and pass through every
 * step by themselves, so no value of the field is new; the bug needs the third,
 * which the input drives, to get to the end. */
#include <stdint.h>
#include <stdlib.h>

#include "../challenges/hint.h"

enum { CHANNELS = 3, STEPS = 25, TOKENS = 16 };

struct channel {
    int step;
    unsigned tokens;
};

static const uint8_t expected[STEPS] = {7, 4,  8, 2,  4,  14, 6,  14, 5, 2, 1, 15, 3,
                                        6, 14, 3, 14, 14, 15, 14, 6,  0, 1, 5, 1};

/* Returns true at the end, and starts over. */
static int deliver(struct channel *channel, unsigned token) {
    channel->tokens++;
    int next = (channel->step + 1) * (token == expected[channel->step]);
    channel->step = next % STEPS;
    return next == STEPS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct channel channels[CHANNELS] = {{0, 0}, {12, 0}, {0, 0}};
    for (size_t i = 0; i < size && i < 300; i++) {
        deliver(&channels[0], expected[channels[0].step]);
        deliver(&channels[1], expected[channels[1].step]);
        if (deliver(&channels[2], (data[i] * 11 >> 3) % TOKENS))
            abort();
        HINT(IJON_MAX(channels[2].step));
    }
    return 0;
}
