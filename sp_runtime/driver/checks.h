/* checks.h: holds a harness to libFuzzer's rules. It must not exit, write to its input, ask for
 * too large a block or take too much memory. A breach is told on stderr, in the words that
 * scripts written for libFuzzer look for, and ends the process. Leaks are left to the
 * sanitizer's own check at exit. */
#ifndef SP_RUNTIME_DRIVER_CHECKS_H
#define SP_RUNTIME_DRIVER_CHECKS_H

#include "sp_runtime/driver/libfuzzer.h"

#pragma GCC visibility push(hidden)

/* In MiB; 0 is no limit. Only a sanitizer with a heap of its own shows the size of a block. */
struct sp_limits {
    uint64_t rss_mb, malloc_mb;
};

enum sp_breach { SP_BREACH_EXIT, SP_BREACH_WRITE, SP_BREACH_MEMORY };

/* Called with the guilty code still on the stack, perhaps in a signal handler. If it returns,
 * the process aborts. */
typedef void sp_breach_handler(enum sp_breach breach);

/* Call once in the process that will run the inputs, after LLVMFuzzerInitialize. Without a
 * handler, an input that was written to is run once more from read-only memory, so that the
 * process dies at the write. */
void sp_checks_start(struct sp_limits limits, sp_breach_handler *handler);

/* Runs the test on a heap block of exactly the input's size, and returns what it does. */
int sp_checks_run(sp_test *test, const uint8_t *data, size_t size);

/* Memory is looked at only now and then, so call this after the last input. */
void sp_checks_finish(void);

#pragma GCC visibility pop

#endif
