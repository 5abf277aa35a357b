/* claim.h: keeps two instances from writing to one folder. */
#ifndef SP_ENGINE_OUTPUT_CLAIM_H
#define SP_ENGINE_OUTPUT_CLAIM_H

#include <stdint.h>

#define CLAIM_FILE "sp_folder"

struct claim {
    int lock;
    uint64_t token; /* Random, and new at every start. */
};

/* Takes AFL's lock on the folder, which ends with the process, and marks the
 * folder with the format's version. Dies if it is in use or of a later format. */
struct claim claim_take(const char *dir);
void claim_release(const struct claim *claim);

/* A lock does not reach across machines. Dies if an instance elsewhere has
 * started on the folder since, so that only the newer one goes on. */
void claim_check(const struct claim *claim, const char *dir);

#endif
