/* Takes the place of the runtime below IJON's functions. */
#include "recorder.h"

#include "sp_runtime/hints.h"

struct recording recorded;

void sp_hint_mark(uint64_t hash, bool counted) {
    recorded.hash = hash;
    recorded.counted = counted;
}

void sp_hint_max(uint32_t slot, uint64_t value) {
    recorded.slot = slot;
    recorded.value = value;
}

uint32_t sp_hint_state(void) {
    return recorded.state;
}

void sp_hint_set_state(uint32_t state) {
    recorded.state = state;
}

void sp_hint_record_edges(bool on) {
    recorded.paused = !on;
}
