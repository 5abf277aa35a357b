/* evidence.h: adds up the facts that the units' tables state about variables.
 * A fact counts once however many units state it, and their order does not matter. */
#ifndef SP_ENGINE_STATE_EVIDENCE_H
#define SP_ENGINE_STATE_EVIDENCE_H

#include "sp_abi/table.h"

#include <stdbool.h>

struct evidence;

/* As in struct variable. The counts stop at their largest value. */
struct tally {
    uint32_t tests, constants;
    bool sizes;
};

struct evidence *evidence_new(void);
void evidence_free(struct evidence *evidence);

/* Calls `changed` with each id whose tally the fact adds to. Its kind must be a known one. */
void evidence_add(struct evidence *evidence, const struct sp_table_fact *fact,
                  void (*changed)(void *context, uint64_t id), void *context);

/* All zero for an id that no fact has mentioned. */
struct tally evidence_for(const struct evidence *evidence, uint64_t id);

#endif
