/* annotations.h: what the hosts do about hints.h at the two ends of a run. */
#ifndef SP_RUNTIME_ANNOTATIONS_H
#define SP_RUNTIME_ANNOTATIONS_H

#include "sp_runtime/runtime.h"

/* Call before a run. Costs a test or two unless the last run used annotations. */
void sp_annotations_begin(void);

/* Call after a run that `used` them: leaves the maps as the run has earned them,
 * and offers its maxima as cells. */
void sp_annotations_finish(void);

/* Offers a cell for each edge taken since the last call, in the inferred state that `state` stands
 * for. The run then counts as having used annotations. */
void sp_edges_end_state(const struct sp_cell *state);

/* Adds the touched groups of the state map to the scan. Native host only. */
void sp_annotations_list_states(struct sp_scan *scan);

/* Forgets all that was recorded so far in this run, or at start-up. The edges are added to `bin`,
 * unless that is NULL. */
void sp_coverage_discard(uint8_t *bin);

SP_EXPORT void __afl_coverage_on(void);
SP_EXPORT void __afl_coverage_off(void);
SP_EXPORT void __afl_coverage_discard(void);
SP_EXPORT void __afl_coverage_skip(void);
SP_EXPORT void __afl_coverage_interesting(uint8_t value, uint32_t id);

#endif
