/* disk.h: changes to the output folder that must succeed. Each ends the program
 * through die() if it cannot, with the path, the cause and the cure. */
#ifndef SP_ENGINE_OUTPUT_DISK_H
#define SP_ENGINE_OUTPUT_DISK_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>
#include <stdio.h>

/* Reports errno for `action`, such as "write", on dir/name. */
_Noreturn void disk_fail(const char *action, const char *dir, const char *name);

bool disk_has(const char *dir, const char *name);
void disk_make_dir(const char *dir, const char *name);
void disk_move(const char *from_dir, const char *from_name, const char *dir, const char *name);
void disk_replace(const char *dir, const char *name, struct bytes content);
void disk_append(const char *dir, const char *name, struct bytes content);
void disk_remove(const char *dir, const char *name); /* If it is there. */

/* Removes what file_replace() had half written in `dir` and its folders at a kill. */
void disk_sweep(const char *dir);

/* A file's content, gathered with stdio and then written in one step. */
struct draft {
    FILE *stream;
    char *text;
    size_t size;
};
FILE *draft_begin(struct draft *draft);
void draft_replace(struct draft *draft, const char *dir, const char *name);

struct bytes text_bytes(const char *text);

#endif
