/* patch.h: one edit that is meant to flip one compare. */
#ifndef SP_MUTATE_PATCH_H
#define SP_MUTATE_PATCH_H

#include "sp_mutate/spot.h"

struct patch {
    struct resize change; /* What `text` does not fill is zeros. */
    uint8_t text[SPOT_TEXT_LIMIT + 1];
    bool everywhere;  /* It replaces a name, and so all later ones like it too, as a closing tag. */
    bool on_coloured; /* For the coloured input, not the plain one. */
    bool is_example;  /* It only gives a conversion something to read. */
    bool leads_on;    /* Worth a logged run and solver_follow(). */
    uint16_t doubt;
    uint32_t place;
    uint64_t goal;
};

/* No result is longer. */
size_t patch_size_limit(const struct patch *patch, struct bytes input);

/* Writes the patched input to `out`, which may be where `input` is. Returns its
 * size, or 0 if it would be empty or exceed `capacity`. */
size_t patch_apply(const struct patch *patch, struct bytes input, uint8_t *out, size_t capacity);

/* A hash that is the same for patches with the same result; 0 if nothing changes. */
uint64_t patch_effect(const struct patch *patch, struct bytes input);

#endif
