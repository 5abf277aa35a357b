/* input_watch.h: sees from outside whether a target touches its input. A command that lacks its
 * "@@", or has one too many, runs happily and tests nothing. */
#ifndef SP_ENGINE_EXEC_INPUT_WATCH_H
#define SP_ENGINE_EXEC_INPUT_WATCH_H

#include "sp_abi/input_file.h"

struct input_watch {
    const struct sp_input_file *file;
    int events; /* -1 if there is no watching. */
};

struct input_watch input_watch_begin(const struct sp_input_file *file);

/* False only if it is certain that the file was not read since. */
bool input_watch_end(struct input_watch *watch);

#endif
