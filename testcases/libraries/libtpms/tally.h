/* tally.h: counts what a fuzzer achieved over all its executions, whatever it chose to save.
 *
 * A run is 1 to 4 adjacent commands of one input that all succeeded. Distinct runs are counted by
 * their command codes, and again by codes and sizes. The counts live in the file that TPM_TALLY
 * names, which outlasts crashes and restarts; without that variable nothing is counted. */
#pragma once

#include <stdint.h>

void tally_open(void);
void tally_input(void); /* A new input begins. */
void tally_success(uint32_t code, uint32_t size);
void tally_failure(void);
