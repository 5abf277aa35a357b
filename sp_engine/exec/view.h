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

/* What that would return, found in a child. */
char *view_try(const struct view_request *request);

#endif
