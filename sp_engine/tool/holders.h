/* holders.h: extends a choice of files with inputs that hold states. Every annotated state and
 * maximum is kept. What campaigns inferred has no end, so it gets an allowance of files, which goes
 * to the inputs that add most to the leading feedbacks. */
#ifndef SP_ENGINE_TOOL_HOLDERS_H
#define SP_ENGINE_TOOL_HOLDERS_H

#include "sp_engine/tool/runner.h"

struct holder_search {
    struct runner *runner;
    const struct names *paths; /* Shortest first. */
    const bool *unfit;         /* By file, as is `chosen`. */
    bool *chosen;
    struct names checkpoints;
};

/* A checkpoint's inputs are in no file, so those that are chosen are returned. */
struct pooled_inputs {
    struct bytes *items; /* The caller frees each, and the list. */
    size_t count;
};

/* Prints what it finds under each feedback. */
struct pooled_inputs holders_choose(const struct holder_search *search);

#endif
