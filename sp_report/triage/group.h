/* group.h: one group of a summary, and its files. */
#ifndef SP_REPORT_TRIAGE_GROUP_H
#define SP_REPORT_TRIAGE_GROUP_H

#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"
#include "sp_report/triage/summary.h"

/* Of a group of crashes that the campaign keeps meeting, but no fresh process shows. */
#define GROUP_REPEATED_KIND "repeated-crash"

/* Whether its bug must be taken to be there. */
bool group_is_open(const json_t *group);
enum finding_class group_class(const json_t *group);

/* Whether it is open, and of a class that has its bit in `classes`. */
bool group_is_among(const json_t *group, unsigned classes);

/* A bit for each class that has an open group. */
unsigned groups_open_classes(const struct summary *summary);

/* Takes stack, signature and report from the finding. `report` is its text for people. */
void group_describe(struct summary *summary, json_t *group, const struct finding *finding,
                    const char *report);

/* Opens the group, with these as the inputs that reproduce it. */
void group_set_inputs(struct summary *summary, json_t *group, const struct bytes *inputs,
                      size_t count);

/* Falls back on the crash that they came from. */
bool group_read_inputs(const struct summary *summary, const json_t *group,
                       struct sequence *sequence);

/* The saved report, after the conversation if there is one, as valid UTF-8, for the caller to free.
 */
char *group_report(const struct summary *summary, const json_t *group);

/* Copies in the open groups of another instance, unless they are open here too. */
void groups_merge(struct summary *summary, const struct summary *other);

#endif
