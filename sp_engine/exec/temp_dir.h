/* temp_dir.h: the folder that a target gets as its TMPDIR. A run that is killed cannot remove its
 * temporary files, and a campaign kills millions. */
#ifndef SP_ENGINE_EXEC_TEMP_DIR_H
#define SP_ENGINE_EXEC_TEMP_DIR_H

#include <stdbool.h>

/* Makes one inside our own TMPDIR, open to the same users. Returns its absolute path, for the
 * caller to free, or NULL. */
char *temp_dir_make(void);

/* Whether it holds more than a program would need at once. */
bool temp_dir_is_littered(const char *path);

/* Neither follows links nor enters another file system. */
void temp_dir_empty(const char *path);
void temp_dir_remove(const char *path);

#endif
