#include "sp_runtime/rewind/maps.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

/* The text must have `ending` after the digits, or becomes NULL. */
static uint64_t read_field(const char **text, unsigned base, char ending) {
    uint64_t number = 0;
    const char *at = *text;
    for (; at && ((*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f')); at++)
        number = number * base + (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    *text = at && *at == ending ? at + 1 : NULL;
    return number;
}

/* As in "7f00-7f20 rw-p 00000000 fe:01 1234 /lib/libc.so.6". */
bool sp_maps_read_line(const char **text, struct sp_region *region) {
    const char *at = *text;
    region->start = read_field(&at, 16, '-');
    region->end = read_field(&at, 16, ' ');
    if (!at || at[0] <= ' ' || at[1] <= ' ' || at[2] <= ' ' || at[3] <= ' ' || at[4] != ' ')
        return false;
    region->protection = (at[0] == 'r' ? PROT_READ : 0) | (at[1] == 'w' ? PROT_WRITE : 0) |
                         (at[2] == 'x' ? PROT_EXEC : 0);
    bool shared = at[3] == 's';
    at += 5;
    read_field(&at, 16, ' ');
    unsigned major = read_field(&at, 16, ':'), minor = read_field(&at, 16, ' ');
    region->device = makedev(major, minor);
    region->inode = read_field(&at, 10, ' ');
    region->kind = shared ? SP_REGION_SHARED : region->inode ? SP_REGION_FILE : SP_REGION_ANONYMOUS;
    while (at && *at && *at != '\n')
        at++;
    if (!at || !*at || region->start >= region->end)
        return false;
    *text = at + 1;
    return true;
}
