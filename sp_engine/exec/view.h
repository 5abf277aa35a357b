/* view.h: gives a server a network of its own, with nothing but loopback, and a private view of the
 * file system. It sees the machine's files where they are, and whatever it changes is kept in
 * memory and lost with it. An ordinary user gets both through a user namespace. */
#ifndef SP_ENGINE_EXEC_VIEW_H
#define SP_ENGINE_EXEC_VIEW_H

#include <stdbool.h>

struct view_request {
    bool of_files;
    const char *temp_dir; /* An empty folder, needed with `of_files`. It becomes a private one. */
};

/* Moves the calling process, which has one thread. Returns NULL, or why not, for the caller to
 * free. A process that has failed may be anywhere in between, and should end. */
char *view_enter(const struct view_request *request);

/* Why each part cannot be had, for the caller to free; NULL if it can, or was not asked for. */
struct view_refusals {
    char *of_files, *of_network;
};

/* Tries the request in children, and leaves the files out of it if they cannot be had. Unless the
 * network is refused too, view_enter() should then succeed. */
struct view_refusals view_negotiate(struct view_request *request);

#endif
