/* evidence.h: the steps that fill in a ranking, in their order. Private to sp_classify/. */
#ifndef SP_CLASSIFY_EVIDENCE_H
#define SP_CLASSIFY_EVIDENCE_H

#include "sp_classify/rank.h"
#include "sp_classify/tally.h"

/* outcomes.c: fills in `statuses`, and roles[ROLE_COMMAND] with raw evidence. */
void find_commands(struct ranking *ranking);

/* scores.c: fills in `roles`, `score` and `rank`. */
void score_variables(struct ranking *ranking);

/* partners.c: fills in `partners` and `contexts`. */
void find_partners(struct ranking *ranking);

#endif
