/* state_file.h: sp_state.json, which tells people and scripts what was learnt.
 * The fuzzer never reads it back. Its fields are in docs/formats.md. */
#ifndef SP_ENGINE_STORE_STATE_FILE_H
#define SP_ENGINE_STORE_STATE_FILE_H

#include "sp_engine/output/output.h"
#include "sp_engine/state/feedbacks.h"
#include "sp_engine/store/timeline.h"

#define STATE_FILE_NAME "sp_state.json"
#define STATE_FILE_FORMAT 1

struct state_view {
    const struct inference_options *options;
    uint32_t epoch;
    const struct catalog *catalog;
    const struct verdict *verdicts; /* May be NULL. */
    const struct feedbacks *feedbacks;
    const struct timeline *timeline;
};

void state_file_write(struct output *output, const struct state_view *view);

#endif
