/* Two doors, worked in any order after a fixed header. Each begins as DOOR_NEW without a store, and
 * goes round: shut, open, ajar, shut. None is ever broken. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum door_state { DOOR_NEW, DOOR_SHUT, DOOR_OPEN, DOOR_AJAR, DOOR_BROKEN };

struct door {
    enum door_state state;
};

static const char header[] = "doors, in the first version of the format: ";

__attribute__((noinline)) static void work(struct door *door, uint8_t action) {
    if ((door->state == DOOR_NEW || door->state == DOOR_AJAR) && action == 's')
        door->state = DOOR_SHUT;
    else if (door->state == DOOR_SHUT && action == 'o')
        door->state = DOOR_OPEN;
    else if (door->state == DOOR_OPEN && action == 'a')
        door->state = DOOR_AJAR;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < strlen(header) || memcmp(data, header, strlen(header)) != 0)
        return 0;
    struct door *doors = calloc(2, sizeof *doors);
    for (size_t at = strlen(header); at < size; at++)
        work(&doors[!(data[at] & 0x20)], data[at] | 0x20);
    free(doors);
    return 0;
}
