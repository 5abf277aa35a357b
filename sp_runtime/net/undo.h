/* undo.h: the journal's entries. Each tells how to take back one change to a file, and does no harm
 * if the change was never made. Those that return false had no room, or could not read the file. */
#ifndef SP_RUNTIME_NET_UNDO_H
#define SP_RUNTIME_NET_UNDO_H

#include "sp_runtime/net/serve.h"

/* A path from start-up's root, with no links on the way. */
struct sp_path {
    size_t size;
    char text[PATH_MAX];
};

void sp_undo_open(void);

/* Entries after a mark can be forgotten. 0 is the start. */
uint32_t sp_undo_mark(void);
void sp_undo_forget(uint32_t mark);

bool sp_undo_making(const struct sp_path *path);
bool sp_undo_moving(const struct sp_path *from, const struct sp_path *to);

/* Keeps the kind, owner, mode, times and size of the file behind a descriptor that may be O_PATH,
 * and its bytes in a range. With all of those, it can be made again. */
bool sp_undo_keep(const struct sp_path *path, int fd, off_t start, off_t size);

/* Whether a recent note will put these bytes back already, as when a file is written in turns. */
bool sp_undo_has_kept(const struct stat *file, off_t start, off_t size);

/* Takes all back, the last first. */
void sp_undo_all(void);

/* The name in /proc of one of our descriptors. */
struct sp_link {
    char text[24];
};
struct sp_link sp_link_to(int fd);

#endif
