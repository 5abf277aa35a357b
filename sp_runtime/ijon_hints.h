/* ijon_hints.h: the one symbol through which IJON's functions reach the runtime.
 *
 * Each shared library gets a private copy of ijon.c, which imports this table
 * weakly. So the library links with -z defs or any version script, and still
 * runs in a host that has no runtime. Members may only be added at the end. */
#ifndef SP_RUNTIME_IJON_HINTS_H
#define SP_RUNTIME_IJON_HINTS_H

#include <stdbool.h>
#include <stdint.h>

struct sp_ijon_hints {
    /* As in hints.h. */
    void (*mark)(uint64_t hash, bool counted);
    void (*max)(uint32_t slot, uint64_t value);
    void (*record_edges)(bool on);
    void (*set_state)(uint32_t state);

    /* The state's low half is XORed into; its high half stands for the last
     * four bytes that were pushed. */
    void (*xor_state)(uint16_t bits);
    void (*push_state)(uint8_t step);
};

extern const struct sp_ijon_hints __sp_ijon_hints __attribute__((visibility("default")));

#endif
