/* filter.h: the variables that AFL_SP_INCLUDE and AFL_SP_EXCLUDE let the fuzzer steer by. A pattern
 * is a glob over a variable's name or file, and may leave out a field's type or a file's folders.
 */
#ifndef SP_ENGINE_STATE_FILTER_H
#define SP_ENGINE_STATE_FILTER_H

#include "sp_classify/catalog.h"
#include "sp_engine/options/options.h"

struct filter;

struct filter *filter_new(const struct inference_options *options); /* Borrows them. */
void filter_free(struct filter *filter);                            /* Accepts NULL. */

bool filter_allows(const struct filter *filter, const struct variable *variable);

/* Gives each pattern that matches no variable a note, once, and takes the note back if a library
 * brings a match later. Between calls the catalog may only grow. */
void filter_review(struct filter *filter, const struct catalog *catalog);

#endif
