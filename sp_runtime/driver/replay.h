/* replay.h: runs inputs in this process, with no fuzzer around, and fails as libFuzzer does: with
 * its report, its artifact and its exit status. */
#ifndef SP_RUNTIME_DRIVER_REPLAY_H
#define SP_RUNTIME_DRIVER_REPLAY_H

#include "sp_abi/libfuzzer_output.h"
#include "sp_runtime/driver/libfuzzer.h"

#pragma GCC visibility push(hidden)

/* Borrows the flags. Messages go to the descriptor `log`. */
void sp_replay_start(sp_test *test, const struct sp_flags *flags, bool saves_artifacts, int log);

/* A NUL must follow the bytes. Returns only if the input passes. */
void sp_replay_input(const uint8_t *data, size_t size);
void sp_replay_finish(void);

uint64_t sp_replay_elapsed_ms(void);
struct sp_final_stats sp_replay_stats(void);

#pragma GCC visibility pop

#endif
