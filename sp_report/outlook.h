/* outlook.h: one line that says whether a campaign still finds anything, and what to do next. Pure.
 */
#ifndef SP_REPORT_OUTLOOK_H
#define SP_REPORT_OUTLOOK_H

#include "sp_engine/options/options.h"
#include "sp_engine/output/status.h"

/* For the caller to free. Where the output folder's path would make the line longer than `width`,
 * the word OUT stands for it, and the line then has at most 77 characters. */
char *outlook_line(const struct options *options, const struct status *status, size_t width);

#endif
