/* futex.h: sleeping on a shared word. Unlike a pipe, it still works after a
 * target has closed all its descriptors. */
#ifndef SP_ABI_FUTEX_H
#define SP_ABI_FUTEX_H

#include "sp_abi/raw.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdint.h>
#include <time.h>

static inline uint32_t sp_futex_read(const uint32_t *word) {
    return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

/* Returns when the word is not `old`, after `patience` (NULL for never), or
 * after a signal. */
static inline void sp_futex_wait(const uint32_t *word, uint32_t old,
                                 const struct timespec *patience) {
    SP_RAW(futex, word, FUTEX_WAIT, old, patience);
}

static inline void sp_futex_post(uint32_t *word, uint32_t value) {
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    SP_RAW(futex, word, FUTEX_WAKE, INT_MAX);
}

#endif
