#include "shared.h"

static int own;

void subject(const char *text) {
    (void)text;
    lamp = 40000;
    hall.door = OPEN;
    enter(&hall);
    own = second_unit();
}
