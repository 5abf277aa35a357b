/* appender.h: a checkpoint file on disk that grows by whole saves. A failure to write ends the
 * program through die(), and leaves the saves before it readable. */
#ifndef SP_ENGINE_STORE_APPENDER_H
#define SP_ENGINE_STORE_APPENDER_H

#include "sp_engine/store/packing.h"

struct appender {
    const char *dir, *name; /* Borrowed. */
    uint64_t size;          /* With what is still waiting. 0 if there is no file. */
    struct packer waiting;
    int fd; /* Open only during a save. */
};

/* A save begins with one of these. The second returns false, and forgets the file, if there is
 * none or it is not as the last save left it. */
void appender_create(struct appender *file);
bool appender_reopen(struct appender *file);

void appender_add(struct appender *file, struct bytes sections);

/* Ends the save. Readers see none of it before, and all of it after. */
void appender_commit(struct appender *file);

#endif
