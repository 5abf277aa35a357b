/* holders.h: extends a choice of files until it reaches every state that the whole
 * corpus reaches, and every maximum. */
#ifndef SP_ENGINE_TOOL_HOLDERS_H
#define SP_ENGINE_TOOL_HOLDERS_H

#include "sp_engine/tool/session.h"

struct holder_search {
    struct executor *ex;
    const struct names *paths; /* Shortest first. */
    const bool *unfit;         /* By file, as is `chosen`. */
    bool *chosen;
    /* Or NULL. Its feedbacks count beside the target's annotations. Its inputs are in
     * no queue, so those that are needed are written to `output_dir`. */
    const char *checkpoint;
    const char *output_dir;
};

struct holder_counts {
    size_t feedbacks, cells, files_written;
};

struct holder_counts holders_choose(const struct holder_search *search);

#endif
