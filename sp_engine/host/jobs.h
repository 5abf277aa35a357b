/* jobs.h: -j, several instances as child processes that look like one. */
#ifndef SP_ENGINE_HOST_JOBS_H
#define SP_ENGINE_HOST_JOBS_H

#include "sp_engine/options/options.h"
#include "sp_engine/output/status.h"

/* Whoever shows a campaign. */
struct viewer {
    void (*ready)(void *context, const struct status *status);
    void (*progress)(void *context, const struct status *status, bool last);
    void *context;
};

struct instance_main {
    /* Fuzzes as one instance, and returns its exit status. */
    int (*run)(void *context, unsigned index, const struct options *options,
               const struct viewer *viewer);
    void *context;
};

/* Runs options->jobs instances, named ID, ID-2, ID-3 and so on. The viewer sees
 * their sum, and their messages come out under their names. A signal, a failure,
 * or a crash that ends one of them stops them all. Returns the highest status. */
int jobs_run(const struct options *options, struct instance_main fuzz, const struct viewer *viewer);

/* For the caller to free. */
char *jobs_instance_id(const struct options *options, unsigned index);

#endif
