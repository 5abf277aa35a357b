/* stenographer.h: a second copy of a server, beside the examiner's, which tells what is said in a
 * session. */
#ifndef SP_REPORT_TRIAGE_STENOGRAPHER_H
#define SP_REPORT_TRIAGE_STENOGRAPHER_H

#include "sp_engine/tool/witness.h"

struct stenographer;

/* Copies `target`, with another keep_going(). The target starts when it is first needed. */
struct stenographer *stenographer_open(const struct exec_config *target,
                                       bool (*keep_going)(void *context));
void stenographer_close(struct stenographer *stenographer); /* Accepts NULL. */

/* False also if the start was abandoned. */
bool stenographer_has_client(struct stenographer *stenographer);

/* The conversation, for the caller to free; without the replies if the run was abandoned. Unless
 * `in_full`, it is cut to a length that suits a report. */
char *stenographer_tell(struct stenographer *stenographer, struct bytes session,
                        uint32_t timeout_ms, bool in_full);

/* See witness_add_echoes(). */
void stenographer_add_echoes(struct stenographer *stenographer, struct bytes *session,
                             uint32_t timeout_ms, shrink_test *test, void *context);

#endif
