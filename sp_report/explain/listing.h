/* listing.h: source as HTML, with the lines that ran and those that did not. */
#ifndef SP_REPORT_EXPLAIN_LISTING_H
#define SP_REPORT_EXPLAIN_LISTING_H

#include "sp_report/coverage/source_text.h"

#include <stdio.h>

/* A few lines around the one that is `marked`, or with 0 the whole file. */
void listing_write(FILE *out, const struct source_text *source, const struct covered_file *file,
                   uint32_t marked);

#endif
