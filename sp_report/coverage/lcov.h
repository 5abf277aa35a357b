/* lcov.h: a survey as a tracefile, which genhtml, editors and CI services read. */
#ifndef SP_REPORT_COVERAGE_LCOV_H
#define SP_REPORT_COVERAGE_LCOV_H

#include "sp_report/coverage/survey.h"

#include <stdio.h>

/* Where the format has counts of executions, this gives counts of inputs. */
void lcov_write(FILE *out, const struct survey *survey);

#endif
