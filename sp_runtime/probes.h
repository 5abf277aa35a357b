/* probes.h: what armed store probes call, and the cells that a run gathers. */
#ifndef SP_RUNTIME_PROBES_H
#define SP_RUNTIME_PROBES_H

#include "sp_runtime/runtime.h"

/* Under a plan a site's word is its variable plus 1. */
void sp_probe_store(uint32_t word, int64_t value, const void *object);
void sp_probe_store_run(uint32_t word, int64_t first, int64_t step, uint64_t count);

/* While tracing it is the site's number plus 1. */
void sp_trace_store(uint32_t word, int64_t value, const void *object);
void sp_trace_store_run(uint32_t word, int64_t first, int64_t step, uint64_t count);

/* Keeps the cell for this run's record if it is news. */
void sp_cell_offer(const struct sp_cell *cell);

/* The same for a cell that the plan gave. Under SP_PLAN_EDGES that stands for many. */
void sp_plan_offer(const struct sp_cell *cell);

/* Offers the cell of one edge in one state. */
void sp_state_edge_offer(const struct sp_cell *state, uint32_t edge);

/* Whether a cell is news depends on the input's size and on the moment, so a run that may be saved
 * on its way keeps them all, while there is room. The second call drops those that are not news,
 * and must come before the run's end. */
void sp_cells_keep_all(void);
void sp_cells_drop_known(void);

/* Makes cells known. That waits for a run's end, because what a crashing or
 * rejected input reached must still be news when a good one reaches it. */
void sp_cells_learn(const struct sp_cell *cells, uint32_t count);

#endif
