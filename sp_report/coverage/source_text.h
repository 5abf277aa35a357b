/* source_text.h: the text of a file that a survey names. The name comes from a folder that is not
 * trusted, and the report is passed on to others. So a file is read only if it is a regular one, is
 * named like source once links are followed, and has code where the survey has. */
#ifndef SP_REPORT_COVERAGE_SOURCE_TEXT_H
#define SP_REPORT_COVERAGE_SOURCE_TEXT_H

#include "sp_report/coverage/survey.h"

struct source_text {
    char **lines; /* The first is line 1. Any bytes but NUL and the ends of lines. */
    size_t line_count, size;
    const char *problem; /* Why there are none: a sentence or two, with the cure. Else NULL. */
    char *text;
};

/* With a `dir`, the file is sought there alone, under the longest end of its path that exists. */
struct source_text source_text_read(const struct covered_file *file, const char *dir);
void source_text_free(struct source_text *source);

#endif
