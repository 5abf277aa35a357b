/* explain.h: findings, as people read them. */
#ifndef SP_REPORT_EXPLAIN_EXPLAIN_H
#define SP_REPORT_EXPLAIN_EXPLAIN_H

#include "sp_report/explain/findings.h"

#include <stdio.h>

struct explain_options {
    const char *dir;
    bool html;
    bool all;            /* Otherwise long lists end after the best. */
    const char *pattern; /* A glob over the names of the variables to show, or NULL. */
};

/* The report, as text or as one self-contained page. */
void explain(FILE *out, const struct findings *findings, const struct explain_options *options);

/* The feedbacks that paid, as IJON lines with their places. */
void explain_annotations(FILE *out, const struct findings *findings);

/* Writes the shortest input for each value as dir/NAME@PLACE=VALUE, and returns how many.
 * The findings must hold whole inputs. A failure ends the program through die(). */
size_t explain_inputs(const char *dir, const struct findings *findings, const char *pattern);

bool variable_matches(const struct found_variable *variable, const char *pattern);

#endif
