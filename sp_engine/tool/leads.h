/* leads.h: picks, from campaigns' checkpoints, the few feedbacks that deserve files in a reduced
 * corpus. A campaign tries thousands, but gives its time to those that pay or keep growing. */
#ifndef SP_ENGINE_TOOL_LEADS_H
#define SP_ENGINE_TOOL_LEADS_H

#include "sp_base/files.h"
#include "sp_engine/state/feedback.h"
#include "sp_engine/state/tables.h"

/* Each costs a run of the corpus. */
#define LEAD_LIMIT 12

struct leads {
    /* By falling time spent. The accounts and the pools are summed over all checkpoints. */
    struct feedback feedbacks[LEAD_LIMIT];
    size_t count;
    size_t tried;        /* Feedbacks with a pool, leading or not. */
    struct pool *maxima; /* IJON_MAX's, or NULL. */
};

/* Passes over feedbacks whose variables are not in `tables`, and noisy ones that found nothing.
 * A checkpoint that is not there counts as empty; a damaged one ends the program. */
void leads_read(struct leads *leads, const struct names *checkpoints, const struct tables *tables);
void leads_free(struct leads *leads);

#endif
