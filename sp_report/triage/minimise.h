/* minimise.h: fewer and shorter inputs for the same crash. */
#ifndef SP_REPORT_TRIAGE_MINIMISE_H
#define SP_REPORT_TRIAGE_MINIMISE_H

#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"

/* Works in place, keeping the crash's signature, in at most `runs` runs. Returns
 * false if that limit or the examiner's keep_going() stopped it early. */
bool minimise(struct examiner *examiner, struct sequence *sequence, const char *signature,
              size_t runs);

#endif
