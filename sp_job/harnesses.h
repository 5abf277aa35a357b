/* harnesses.h: a folder of harnesses as the target of one job. Each gets OUT/NAME as its output
 * folder, and DIR/NAME of each -i folder as its seeds. */
#ifndef SP_JOB_HARNESSES_H
#define SP_JOB_HARNESSES_H

#include "sp_engine/options/options.h"

struct harnesses {
    struct options *options; /* Each borrows from those of the job. */
    size_t count;
    struct names paths, texts; /* What else they borrow. */
};

/* Whether the target is a folder. */
bool harnesses_named(const struct options *options);

/* Finds at least one, or ends the program through die(). */
struct harnesses harnesses_find(const struct options *options);
void harnesses_free(struct harnesses *harnesses);

#endif
