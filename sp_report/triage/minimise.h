/* minimise.h: fewer and shorter inputs for the same crash. */
#ifndef SP_REPORT_TRIAGE_MINIMISE_H
#define SP_REPORT_TRIAGE_MINIMISE_H

#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"
#include "sp_report/triage/stenographer.h"

/* Call when the sequence has just crashed. Works in place, keeping the crash's signature, in at
 * most `runs` runs of `timeout_ms` each. Returns false if that limit or the examiner's keep_going()
 * stopped it early. With a stenographer the inputs are sessions: they get echoes, and keep their
 * marks. */
bool minimise(struct examiner *examiner, struct stenographer *stenographer,
              struct sequence *sequence, size_t runs, uint32_t timeout_ms);

#endif
