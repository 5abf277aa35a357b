/* overlays.h: the file system's part of a view (view.h). All is made read-only, and then each
 * folder that can have one gets an overlay whose changes go to memory. */
#ifndef SP_ENGINE_EXEC_OVERLAYS_H
#define SP_ENGINE_EXEC_OVERLAYS_H

/* Call in a new mount namespace. Returns NULL, or with errno set, what could not be done. */
const char *overlays_spread(const char *temp_dir);

#endif
