/* launch.h: what every way of running a target shares: finding the program, its
 * arguments, environment and limits, its input file, and the guardian that ends
 * its whole tree of processes. One target process runs at a time. */
#ifndef SP_ENGINE_EXEC_LAUNCH_H
#define SP_ENGINE_EXEC_LAUNCH_H

#include "sp_abi/input_file.h"
#include "sp_engine/exec/guardian.h"
#include "sp_engine/exec/sanitizers.h"

enum launch_event { LAUNCH_READABLE, LAUNCH_ENDED, LAUNCH_TIMED_OUT, LAUNCH_ABANDONED };

/* How often whoever runs or waits for the target calls exec_may_wait(). */
#define ASK_EVERY_NS (100 * NS_PER_MS)

struct launch;

/* Examines the program and starts the guardian, but not the target. Dies if the
 * program cannot be fuzzed. `config` is borrowed, and has its defaults filled in. */
struct launch *launch_open(const struct exec_config *config);
void launch_close(struct launch *launch);
const struct program *launch_program(const struct launch *launch);

/* Takes in what our runtime has told of the program, which a script may have hidden. Returns true
 * if that calls for other settings; the target has then been stopped. Call it once. */
bool launch_learn(struct launch *launch, uint32_t abilities, const char *own_options);

/* Ends what is left of the last target and starts another, or dies. The
 * variables for persistent and deferred mode are set as the program asks. */
void launch_start(struct launch *launch, const struct spawn_extras *extras);

/* Sleeps until `fd` (-1 for none) is readable or closed, the target has ended,
 * monotonic_ns() passes the deadline, or keep_going() says no. */
enum launch_event launch_wait(struct launch *launch, int fd, uint64_t deadline_ns);

/* The wait status, once launch_wait() has said LAUNCH_ENDED. */
int launch_status(const struct launch *launch);
uint64_t launch_peak_rss(const struct launch *launch); /* Of processes that have ended. */

/* Signals the process that launch_start() made, if it still lives. */
void launch_signal(struct launch *launch, int signal);

/* Returns once the target and all that it started are gone. */
void launch_stop(struct launch *launch);

/* Call after a run crashed or was killed. Returns true if such runs have left so many temporary
 * files that the target should be started anew, which clears them away. */
bool launch_count_death(struct launch *launch);

const struct sp_input_file *launch_input(const struct launch *launch);

/* Puts the input where the target will read it, or dies. */
void launch_write_input(struct launch *launch, struct bytes input);

enum leak_checks launch_leak_checks(const struct launch *launch);

bool launch_is_crash_code(const struct launch *launch, int exit_code);

/* Fills in outcome, signal and exit_code from a wait status. A run that was sent
 * the kill signal but died of another one is a crash, not a timeout. */
void launch_judge(const struct launch *launch, int status, bool killed, struct exec_result *result);

/* Explains why a target never said hello: it crashed, ended or took too long. */
_Noreturn void launch_fail_start(struct launch *launch);

#endif
