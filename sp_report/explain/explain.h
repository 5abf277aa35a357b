/* explain.h: findings, as people read them. */
#ifndef SP_REPORT_EXPLAIN_EXPLAIN_H
#define SP_REPORT_EXPLAIN_EXPLAIN_H

#include "sp_report/coverage/survey.h"
#include "sp_report/explain/findings.h"

#include <stdio.h>

struct explain_options {
    const char *dir;
    bool html;
    bool all;               /* Otherwise long lists end after the best. */
    const char *pattern;    /* A glob over the names of variables, to show only those; or NULL. */
    const char *source_dir; /* Where the source is now, or NULL if it has not moved. */
};

/* The report, as text or as one self-contained page. With a pattern, `survey` may be NULL. */
void explain(FILE *out, const struct findings *findings, const struct survey *survey,
             const struct explain_options *options);

/* As text: every file and function with its lines; and every blocker of the survey, in full. */
void explain_coverage(FILE *out, const struct survey *survey);
void explain_blockers(FILE *out, const struct survey *survey, const char *source_dir);

/* The feedbacks that paid, as IJON lines with their places. `pattern` may be NULL. */
void explain_annotations(FILE *out, const struct findings *findings, const char *pattern);

/* Writes the shortest input for each value as dir/NAME@PLACE=VALUE, and returns how many.
 * The findings must hold whole inputs. A failure ends the program through die(). */
size_t explain_inputs(const char *dir, const struct findings *findings, const char *pattern);

#endif
