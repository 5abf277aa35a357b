/* What the last annotations asked of the runtime. */
#include <stdint.h>

struct recording {
    uint64_t hash, value;
    uint32_t slot, state;
    int counted, paused;
};

extern struct recording recorded;
