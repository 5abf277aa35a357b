/* parts.h: the parts of a report. Each writes its own heading, or nothing if it has nothing to say.
 * Private to this folder. */
#ifndef SP_REPORT_EXPLAIN_PARTS_H
#define SP_REPORT_EXPLAIN_PARTS_H

#include "sp_report/explain/explain.h"
#include "sp_report/explain/page.h"

struct report {
    struct page page;
    const struct findings *findings;
    const struct survey *survey;
    const struct explain_options *options;
    bool lacks_graphs; /* Drawing one has failed, and the reader has been told. */
};

/* The default text, which has to fit on a screen. */
static inline bool is_brief(const struct report *report) {
    return !report->options->html && !report->options->all && !report->options->pattern;
}

/* How long a list may be. */
static inline size_t at_most(const struct report *report, size_t in_text, size_t on_page) {
    if (report->options->all || report->options->pattern)
        return SIZE_MAX;
    return report->options->html ? on_page : in_text;
}

/* part_campaign.c */
void put_totals(struct report *report);
void put_findings(struct report *report);
void put_feedbacks(struct report *report);

/* part_state.c */
void put_state(struct report *report);
void put_chosen_variables(struct report *report);

/* part_variable.c: one variable, with its states, its graph and its inputs. */
void put_variable(struct report *report, const struct found_variable *variable, bool unfolded);

/* part_coverage.c */
void put_coverage(struct report *report);

/* part_blockers.c */
void put_blockers(struct report *report);

#endif
