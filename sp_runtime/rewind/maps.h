/* maps.h: reads the text of /proc/self/maps. Pure. */
#ifndef SP_RUNTIME_REWIND_MAPS_H
#define SP_RUNTIME_REWIND_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sp_region_kind { SP_REGION_ANONYMOUS, SP_REGION_FILE, SP_REGION_SHARED };

struct sp_region {
    uintptr_t start, end;
    uint64_t device, inode; /* As stat() gives them. */
    int protection;
    enum sp_region_kind kind;
};

/* Reads the line at `*text`, which ends with a NUL, and moves past it. Returns false if there is
 * no whole, sound line. */
bool sp_maps_read_line(const char **text, struct sp_region *region);

#endif
