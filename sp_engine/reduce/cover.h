/* cover.h: chooses few, short inputs that together show every feature that any
 * input showed. Pure. Only an input that is the best so far to show some feature can
 * be chosen, so memory follows the coverage and not the size of the corpus. */
#ifndef SP_ENGINE_REDUCE_COVER_H
#define SP_ENGINE_REDUCE_COVER_H

#include "sp_abi/shared.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Coverage as features: one for each counter and each class that sp_count_class() gives. */
#define COUNT_CLASSES 8
#define COVERAGE_FEATURES (SP_COUNTER_LIMIT * COUNT_CLASSES)

static inline uint32_t coverage_feature(uint32_t counter, uint8_t class) {
    return counter * COUNT_CLASSES + (uint32_t)__builtin_ctz(class);
}

struct cover;

/* Features are numbers below `feature_limit`; unused ones cost no memory. */
struct cover *cover_new(uint32_t feature_limit);
void cover_free(struct cover *cover);

/* The lower its number, the more desirable an input is. The order of the calls does not change
 * the choice, but best first takes least memory. No feature may be listed twice. */
void cover_add(struct cover *cover, uint32_t input, const uint32_t *features, size_t count);

/* Sets chosen[input] for the choice. Call it once.
 * Returns the number of distinct features. */
size_t cover_choose(struct cover *cover, bool *chosen);

#endif
