/* coverage.h: which counters have been seen, in which hit-count classes. This is
 * the fuzzer's own copy, which the target cannot reach. */
#ifndef SP_ENGINE_EVALUATE_COVERAGE_H
#define SP_ENGINE_EVALUATE_COVERAGE_H

#include "sp_engine/exec/exec.h"

enum novelty { NOVELTY_NONE, NOVELTY_COUNT, NOVELTY_EDGE };

struct coverage;

struct coverage *coverage_new(void);
void coverage_free(struct coverage *coverage); /* Accepts NULL. */

/* Merges a run's hits into the map and says what was new about them. */
enum novelty coverage_add(struct coverage *coverage, const uint32_t *hits, size_t count);
uint8_t coverage_classes(const struct coverage *coverage, uint32_t index);

/* The target marks the hits that it reports as seen. For a run that was not merged this undoes
 * that, or a later input with the same new coverage would never be reported. */
void coverage_tell(const struct coverage *coverage, struct executor *executor, const uint32_t *hits,
                   size_t count);

/* Makes a hit's class new again, unless its counter is unstable. */
void coverage_forget(struct coverage *coverage, uint32_t hit);

/* From now on no hit count of this counter is new coverage. Returns false if already marked. */
bool coverage_mark_unstable(struct coverage *coverage, uint32_t index);
bool coverage_is_unstable(const struct coverage *coverage, uint32_t index);

/* Equal for runs whose stable counters fall in the same classes. */
uint64_t coverage_signature(const struct coverage *coverage, const uint32_t *hits, size_t count);

/* These count edges only, not the state map. */
uint32_t coverage_edges(const struct coverage *coverage);
uint32_t coverage_unstable_edges(const struct coverage *coverage);

#endif
