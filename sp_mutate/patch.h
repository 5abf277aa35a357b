/* patch.h: one edit that is meant to flip one compare. */
#ifndef SP_MUTATE_PATCH_H
#define SP_MUTATE_PATCH_H

#include "sp_mutate/lengths.h"
#include "sp_mutate/operand.h"

struct patch {
    struct resize change; /* What `text` does not fill is zeros. */
    uint8_t text[OPERAND_TEXT_LIMIT + 1];
    bool on_coloured; /* For the coloured input, not the plain one. */
    bool leads_on;    /* Worth a logged run and solver_follow(). */
    uint16_t doubt;
    uint32_t place;
    uint64_t goal;
};

/* Writes the patched input to `out`, which may be where `input` is. Returns its
 * size, or 0 if it would be empty or exceed `capacity`. */
size_t patch_apply(const struct patch *patch, struct bytes input, uint8_t *out, size_t capacity);

/* A hash that is the same for patches with the same result; 0 if nothing changes. */
uint64_t patch_effect(const struct patch *patch, struct bytes input);

#endif
