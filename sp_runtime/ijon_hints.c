#include "sp_runtime/ijon_hints.h"

#include "sp_abi/cells.h"
#include "sp_runtime/hints.h"

static void xor_state(uint16_t bits) {
    sp_hint_set_state(sp_hint_state() ^ bits);
}

static void push_state(uint8_t step) {
    static uint32_t history;
    uint32_t state = sp_hint_state();
    /* A history's digest is never 0, so 0 means that the state has been reset. */
    history = (state >> 16 ? history << 8 : 0) | step;
    uint32_t digest = history ? 1 + (uint32_t)(sp_mix(history) % UINT16_MAX) : 0;
    sp_hint_set_state(digest << 16 | (state & UINT16_MAX));
}

const struct sp_ijon_hints __sp_ijon_hints = {
    .mark = sp_hint_mark,
    .max = sp_hint_max,
    .record_edges = sp_hint_record_edges,
    .set_state = sp_hint_set_state,
    .xor_state = xor_state,
    .push_state = push_state,
};
