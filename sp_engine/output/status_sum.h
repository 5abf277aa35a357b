/* status_sum.h: the statuses of instances that share their finds, as one. */
#ifndef SP_ENGINE_OUTPUT_STATUS_SUM_H
#define SP_ENGINE_OUTPUT_STATUS_SUM_H

#include "sp_engine/output/status.h"

/* Work adds up; for what the instances hold in common, such as edges, the
 * greatest counts. `sum` starts as zeros, and borrows the feedbacks' texts. */
void status_add(struct status *sum, const struct status *part);

#endif
