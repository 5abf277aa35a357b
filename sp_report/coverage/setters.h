/* setters.h: finds the store that is likeliest to give a test the value that it never had. */
#ifndef SP_REPORT_COVERAGE_SETTERS_H
#define SP_REPORT_COVERAGE_SETTERS_H

#include "sp_engine/source/hidden.h"

struct setter {
    const struct source_store *store; /* NULL if there is none. If unrun, it lies behind a door. */
    bool has_run;
    bool is_exact; /* It stores a constant with which the test goes that way. */
};

struct setters;

struct setters *setters_new(const struct reach *reach, const struct hidden *hidden); /* Borrows. */
void setters_free(struct setters *setters);

/* For the side of a test that is this door. `varies` says that the test has seen several values. */
struct setter setters_find(const struct setters *setters, const struct door *door,
                           const struct source_test *test, const struct successor *side,
                           bool varies);

/* For a store that is out of reach: the nearest routine that leads to it and that nothing calls. */
const struct routine *setters_entry(const struct setters *setters,
                                    const struct source_store *store);

#endif
