/* subprocess.h: asks a program of the system's, such as a symbolizer, and takes its answer. There
 * is no shell, and the environment holds only LD_LIBRARY_PATH. */
#ifndef SP_BASE_SUBPROCESS_H
#define SP_BASE_SUBPROCESS_H

#include <stdbool.h>
#include <stdint.h>

struct subprocess {
    char *const *argv; /* The first is the program's path. */
    const char *input; /* Its stdin; NULL for none. */
    uint64_t patience_ns;
    bool (*keep_going)(void *context); /* Asked ten times a second, unless it is NULL. */
    void *context;
};

/* Returns what it printed in time, up to 4 MiB, for the caller to free: nothing, if it could not
 * be run. Returns NULL if keep_going() said no. Either way the program has ended. */
char *subprocess_output(const struct subprocess *subprocess);

#endif
