/* The annotation of the hinted builds. It rewards just what the meter counts: every edge is new
 * again in each state (IJON_STATE), and so is each run of three steps (IJON_SET). */
#include <stdint.h>

#include "state_notes.h"

void ijon_xor_state(uint32_t state);
void ijon_map_set(uint32_t value);
uint32_t ijon_hashint(uint32_t old, uint32_t value);

enum { COMMAND = 8 };

static uint32_t current, previous;

/* meter.c calls this before each execution. */
void hint_begin(void) {
    current = previous = 0;
}

static void step_to(uint32_t state) {
    ijon_xor_state(current ^ state);
    ijon_map_set(ijon_hashint(ijon_hashint(previous, current), state));
    previous = current;
    current = state;
}

void hint_state(unsigned which, unsigned value) {
    meter_state(which, value);
    uint32_t state = ijon_hashint(which + 1, value);
    if (state != current)
        step_to(state);
}

void hint_command(unsigned value) {
    meter_command(value);
    step_to(ijon_hashint(COMMAND + 1, value));
}
