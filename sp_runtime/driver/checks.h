/* checks.h: holds a harness to libFuzzer's rules. It must not exit, write to its input, ask for
 * too large a block or take too much memory. A breach is told on stderr, in the words that
 * scripts written for libFuzzer look for, and ends the process. Leaks are left to the
 * sanitizer's own check at exit. */
#ifndef SP_RUNTIME_DRIVER_CHECKS_H
#define SP_RUNTIME_DRIVER_CHECKS_H

#include "sp_abi/libfuzzer_flags.h"
#include "sp_runtime/driver/libfuzzer.h"

#pragma GCC visibility push(hidden)

enum sp_breach { SP_BREACH_EXIT, SP_BREACH_WRITE, SP_BREACH_MEMORY, SP_BREACH_SANITIZER };

/* Called with the guilty code still on the stack, perhaps in a signal handler. If it returns,
 * the process aborts, or the sanitizer ends it. */
typedef void sp_breach_handler(enum sp_breach breach);

/* Call once in the process that will run the inputs, after LLVMFuzzerInitialize. Without a
 * handler, an input that was written to is run once more from read-only memory, so that the
 * process dies at the write. Only a sanitizer with a heap of its own shows the size of a block. */
void sp_checks_start(const struct sp_flags *flags, sp_breach_handler *handler);

/* Runs the test on a copy of the input, which under a sanitizer has exactly its size, and returns
 * what it does. */
int sp_checks_run(sp_test *test, const uint8_t *data, size_t size);

/* Call after the last input: memory is looked at only now and then, and threads may still be
 * at work. */
void sp_checks_finish(void);

#pragma GCC visibility pop

#endif
