/* input_file.h: the file from which a target reads its input. Whichever side
 * runs the inputs writes it. */
#ifndef SP_ABI_INPUT_FILE_H
#define SP_ABI_INPUT_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

struct sp_input_file {
    const char *path; /* NULL if `fd` shares its offset with the target's stdin. */
    bool never_unlink;
    int fd; /* With a path, -1 at first. */
    struct stat opened;
};

/* Returns a duplicate of `fd` that is out of the target's way, or a negated errno. */
int sp_spare_descriptor(int fd);

/* Rewrites the file in place, which is much quicker than making a new one, unless
 * the target has removed or replaced it. Returns 0, or an errno. */
int sp_input_file_write(struct sp_input_file *file, const void *data, size_t size);

#endif
