/* state_file.h: sp_state.json, which tells people and scripts what was learnt.
 * The fuzzer never reads it back. Its fields are in docs/formats.md. */
#ifndef SP_ENGINE_STORE_STATE_FILE_H
#define SP_ENGINE_STORE_STATE_FILE_H

#include "sp_engine/output/output.h"
#include "sp_engine/state/planner.h"
#include "sp_engine/store/timeline.h"

#define STATE_FILE_NAME "sp_state.json"
#define STATE_FILE_FORMAT 1

struct state_view {
    const struct inference_options *options;
    const struct planner *planner;
    const struct feedbacks *feedbacks;
    const struct timeline *timeline;
    uint64_t now_ns; /* By the campaign's clock. */
};

void state_file_write(struct output *output, const struct state_view *view);

#endif
