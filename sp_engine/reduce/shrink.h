/* shrink.h: makes an input shorter and plainer while a test goes on passing.
 * Pure: the caller's test does the running and keeps the time. */
#ifndef SP_ENGINE_REDUCE_SHRINK_H
#define SP_ENGINE_REDUCE_SHRINK_H

#include "sp_mutate/bytes.h"

/* The byte that stands wherever the content turned out not to matter. */
#define SHRINK_FILLER '0'

enum shrink_verdict { SHRINK_SAME, SHRINK_DIFFERENT, SHRINK_STOP };

typedef enum shrink_verdict shrink_test(void *context, struct bytes candidate);

/* Works in place and returns the new size, which is never 0 unless `size` is.
 * What is left is the last candidate judged the same, or else the input.
 *
 * Takes linear time: the candidates come to at most 1,025 times `size`, plus 1 GiB. Large blocks
 * go first, so only the finest detail of a long input is left untried. Little is done between
 * two tests, and none follows SHRINK_STOP. No block shorter than `least_cut` is removed; a higher
 * one saves tests. */
size_t shrink(uint8_t *data, size_t size, size_t least_cut, shrink_test *test, void *context);

/* That bound on the bytes of all candidates. */
uint64_t shrink_work_limit(size_t size);

#endif
