/* vdso.h: replaces functions in the code that the kernel lends to each process. libc reads the
 * clocks through those, with no system call for the gate to see. */
#ifndef SP_RUNTIME_NET_VDSO_H
#define SP_RUNTIME_NET_VDSO_H

#include <stdbool.h>

struct sp_stand_in {
    const char *name; /* NULL ends a list. */
    void (*function)(void);
};

/* Returns false if the kernel forbids it. */
bool sp_vdso_replace(const struct sp_stand_in *stand_ins);

#endif
