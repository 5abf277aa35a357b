/* state_meter.h: counts the state that a fuzzer reached over all its executions.
 *
 * There are two counts: the distinct pairs of the current state and a function that is entered,
 * and the distinct runs of three steps. Each execution starts with no state and no steps. The
 * counts live in the file that STATE_METER names, which outlasts crashes and restarts; without
 * that variable nothing is counted. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* The program's named state variable number `which` (0 to 7) has just been given `value`. That
 * pair is now the current state, and is a step unless it was the current state already. */
void meter_state(unsigned which, unsigned value);

/* The same, for a program whose state is a history of accepted commands. A repeat is a step. */
void meter_command(unsigned value);

#ifdef __cplusplus
}
#endif
