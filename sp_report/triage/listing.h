/* listing.h: triage's results, in the log. */
#ifndef SP_REPORT_TRIAGE_LISTING_H
#define SP_REPORT_TRIAGE_LISTING_H

#include "sp_report/triage/summary.h"
#include "sp_report/triage/triage.h"

/* The open groups, those that fail the job first and with their reports; then what is in none. */
void listing_print(const struct summary *summary, const struct triage_tally *tally);

/* Takes over the target's text, and prints it so that no CI runner finds a command in it. */
void listing_quote(char *text);

#endif
