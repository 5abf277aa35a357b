#include "shared.h"

unsigned short lamp;
struct room hall;
static int own;

int second_unit(void) {
    enter(&hall);
    switch (hall.door) {
    case OPEN:
        return ++own;
    default:
        return 0;
    }
}
