/* ledger.h: saves finds and keeps the campaign's totals in step with them,
 * carrying on from those of an earlier run. */
#ifndef SP_ENGINE_OUTPUT_LEDGER_H
#define SP_ENGINE_OUTPUT_LEDGER_H

#include "sp_engine/output/output.h"
#include "sp_engine/schedule/clock.h"

struct ledger;

/* Borrows all three. */
struct ledger *ledger_new(struct output *output, const struct executor *executor,
                          const struct clock *clock);
void ledger_free(struct ledger *ledger); /* Accepts NULL. */

/* output_save(), with the origin's time and executions filled in. */
uint32_t ledger_save(struct ledger *ledger, enum shelf shelf, struct bytes input,
                     const struct origin *origin, int signal);

void ledger_note_duration(struct ledger *ledger, uint64_t run_ns);
void ledger_note_path(struct ledger *ledger, uint32_t id, const uint32_t *hits, size_t hit_count);
void ledger_save_paths(struct ledger *ledger); /* In sp_paths. */
void ledger_note_cycle(struct ledger *ledger);

struct totals ledger_totals(const struct ledger *ledger);

/* Real time since the queue last gained an entry for its edges, or since the start. */
uint64_t ledger_idle_ms(const struct ledger *ledger);

#endif
