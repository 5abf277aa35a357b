/* faults.h: tells whether a crash, or a hang, took a path unlike those before it.
 * Counts are ignored, so a bug reached through many states is saved once. */
#ifndef SP_ENGINE_EVALUATE_FAULTS_H
#define SP_ENGINE_EVALUATE_FAULTS_H

#include "sp_engine/exec/exec.h"

struct faults;

struct faults *faults_new(void);
void faults_free(struct faults *faults); /* Accepts NULL. */

/* Records the run. Returns true if it has a new signal, has an edge that none
 * before it had, or lacks one that all of them had. */
bool faults_add(struct faults *faults, const struct exec_result *run);

/* Whether any of the runs hit the counter, which must be an edge. */
bool faults_have_met(const struct faults *faults, uint32_t edge);

#endif
