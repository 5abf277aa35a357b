/* triage.h: turns a campaign's crashes into a few groups that a person can act on. Each crash is
 * run again in a fresh process and grouped by its stack; each group keeps a report and a minimised
 * input. Under --ci hangs get groups too.
 *
 * It takes at most about a tenth of a campaign's time. What does not fit waits,
 * and what is still waiting at the end is taken up when the campaign resumes. */
#ifndef SP_REPORT_TRIAGE_TRIAGE_H
#define SP_REPORT_TRIAGE_TRIAGE_H

#include "sp_engine/evaluate/observer.h"
#include "sp_engine/output/output.h"

struct triage_tally {
    unsigned open_classes; /* A bit for each finding_class that has an open group. */
    size_t unconfirmed;    /* Crashes of this run that did not come again. */
    /* Faults that may fail the job, and earlier groups, left for lack of time. */
    size_t unexamined;
    size_t unexamined_hangs; /* The other faults that were left. */
};

struct triage;

/* Under --ci this also runs the input of every earlier group, to see which are fixed. */
struct triage *triage_open(const struct options *options, const struct output *output);

/* Returns whether crashes that look like earlier ones should be shown too. */
bool triage_fault(struct triage *triage, const struct fault_event *fault);

/* Call a few times a second. */
void triage_progress(struct triage *triage, const struct status *status, bool last);

unsigned triage_open_classes(const struct triage *triage);

/* What the target prints for the input, for the caller to free. */
char *triage_last_words(struct triage *triage, struct bytes input);

/* Does what time allows, and saves the summary. */
struct triage_tally triage_close(struct triage *triage);

#endif
