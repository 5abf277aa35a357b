/* tally.h: the part of a survey that counts lines, by file and by function. */
#ifndef SP_REPORT_COVERAGE_TALLY_H
#define SP_REPORT_COVERAGE_TALLY_H

#include "sp_engine/source/reach.h"
#include "sp_report/coverage/survey.h"

/* Fills in the files and the totals. Returns the survey's file for each of the graph's, or NULL
 * for one with no code, in an array that the caller frees. */
const struct covered_file **tally_lines(struct survey *survey, const struct reach *reach);

/* Takes text of any bytes, and returns it as one clean line that the survey owns. */
const char *survey_own(struct survey *survey, char *text);

#endif
