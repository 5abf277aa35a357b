// A glider in a winding cave, flying leftwards in fixed point. Each frame makes
// a new state from the old one; a byte is one frame, and its low bit flaps.
#include <cstdint>
#include <cstdlib>

#include "../challenges/hint.h"

namespace {

constexpr int64_t One = 1 << 12;
constexpr int64_t Gap = 3 * One;

// The floor's height along the cave.
constexpr char Floor[] =
    "44443333223322223322222211000000111100000011111100112211112211000000000000112233"
    "22111100000011223322110011000011221111223322334433444455665544556677778877889988";

struct Flight {
    int64_t remaining, altitude, climb;
};

Flight advance(const Flight &now, bool flap) {
    Flight next = now;
    next.climb = now.climb * 3 / 4 + (flap ? One / 7 : -One / 8);
    next.altitude += next.climb;
    next.remaining -= One / 4 - (flap ? One / 16 : 0);
    return next;
}

bool clear(const Flight &flight) {
    int64_t floor = (Floor[sizeof Floor - 2 - flight.remaining / One] - '0') * One;
    return flight.altitude > floor && flight.altitude < floor + Gap;
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Flight flight{int64_t(sizeof Floor - 2) * One, 5 * One + One / 2, 0};
    for (size_t i = 0; i < size && clear(flight); i++) {
        flight = advance(flight, data[i] & 1);
        HINT(ijon_max(flight.altitude * 4 / One, 1000 * One - flight.remaining));
        if (flight.remaining < 0)
            abort();
    }
    return 0;
}
