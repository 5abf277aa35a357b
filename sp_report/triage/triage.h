/* triage.h: turns a campaign's crashes into a few groups that a person can act
 * on, and gives --ci its verdict. Each crash is run again in a fresh process and
 * grouped by its stack; each group keeps a report and a minimised input.
 *
 * It takes at most about a tenth of a campaign's time. What does not fit waits,
 * and what is still waiting at the end is taken up when the campaign resumes. */
#ifndef SP_REPORT_TRIAGE_TRIAGE_H
#define SP_REPORT_TRIAGE_TRIAGE_H

#include "sp_engine/evaluate/observer.h"
#include "sp_engine/output/output.h"

struct triage;

/* Under --ci this also runs the input of every earlier group, to see which are fixed. */
struct triage *triage_open(const struct options *options, const struct output *output);

void triage_crash(struct triage *triage, const struct crash_event *crash);

/* Call a few times a second. */
void triage_progress(struct triage *triage, const struct status *status, bool last);

/* True under --ci once a crash is confirmed: the campaign should stop. */
bool triage_failed(const struct triage *triage);

/* Does what time allows, prints the groups, and under --ci writes the files for
 * the CI system. Returns what triage_failed() then says. */
bool triage_close(struct triage *triage);

#endif
