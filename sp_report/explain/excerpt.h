/* excerpt.h: the part of an input that tells it from its neighbours in a table. The inputs of one
 * program mostly begin alike, with a header or with the steps to an earlier state. */
#ifndef SP_REPORT_EXPLAIN_EXCERPT_H
#define SP_REPORT_EXPLAIN_EXCERPT_H

#include "sp_report/explain/findings.h"

struct excerpt {
    size_t offset;
    char *
        text; /* For the caller to free: a C string, bytes in hexadecimal, or a session's events. */
};

/* Of the input of rows[index], which must have one. */
struct excerpt excerpt_of(const struct sighting *const *rows, size_t count, size_t index);

#endif
