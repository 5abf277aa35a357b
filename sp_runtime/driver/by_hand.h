/* by_hand.h: a harness that a person or a script has started, with libFuzzer's command line.
 * It replays inputs itself, and has afl-fuzz do all else. docs/migrating.md is its manual. */
#ifndef SP_RUNTIME_DRIVER_BY_HAND_H
#define SP_RUNTIME_DRIVER_BY_HAND_H

#include "sp_abi/libfuzzer_flags.h"
#include "sp_runtime/driver/libfuzzer.h"

#pragma GCC visibility push(hidden)

/* Carries out -create_missing_dirs. */
void sp_by_hand_make_folders(const struct sp_command_line *line);

/* Whether the command is one for afl-fuzz. */
bool sp_by_hand_fuzzes(const struct sp_command_line *line);

/* Executes afl-fuzz, and returns an exit status only if it cannot. Both lists begin with the
 * program's name: `words` as LLVMFuzzerInitialize left it, `typed` as it got it. */
int sp_hand_over(const struct sp_command_line *line, char **words, char **typed);

/* Carries out any other command, and returns the exit status. A failing input ends the process.
 * Messages go to the descriptor `log`. */
int sp_by_hand_replay(sp_test *test, const struct sp_command_line *line, int log);

#pragma GCC visibility pop

#endif
