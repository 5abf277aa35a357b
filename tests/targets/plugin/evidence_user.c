/* Reaches a field only through the getter and setter of another unit. */
#include "evidence.h"

void use_remote(struct link *link) {
    toggle(link);
    if (get_remote(link) == 1)
        set_remote(link, 2);
    else if (get_remote(link) & 4)
        set_remote(link, 3);
}
