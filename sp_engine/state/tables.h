/* tables.h: reads the tables that the compiler embedded into one catalog. */
#ifndef SP_ENGINE_STATE_TABLES_H
#define SP_ENGINE_STATE_TABLES_H

#include "sp_classify/catalog.h"
#include "sp_mutate/tokens.h"

/* For all units together. sp_abi/table.h has the limit for one. */
#define TABLES_SIZE_LIMIT ((size_t)512 << 20) /* Unpacked. */
#define TABLES_SITE_LIMIT (1U << 22)

struct tables;

struct tables *tables_new(void);
void tables_free(struct tables *tables); /* Accepts NULL. */

/* Adds the next unit, whose sites follow those of the last, and puts the
 * constants that it compares with into `constants` (which may be NULL). The
 * bytes are untrusted. Returns NULL, or a static phrase that says why they were
 * refused; the unit's sites then belong to no variable. */
const char *tables_add(struct tables *tables, struct bytes table, uint32_t site_count,
                       struct tokens *constants);

/* Indices and strings last as long as `tables`; arrays move on tables_add(). */
const struct catalog *tables_catalog(const struct tables *tables);

/* The names among the strings of all units so far, in the order of the source. */
const struct tokens *tables_words(const struct tables *tables);

/* Returns the index of the variable with this id, or NO_VARIABLE. */
uint32_t tables_find(const struct tables *tables, uint64_t id);

/* Sets that field of the catalog's variable. */
void tables_set_unreached(struct tables *tables, uint32_t variable, double unreached);

#endif
