/* sizing.h: finds an input's lengths, counts and offsets by experiment. A field is a length or a
 * count if raising it loses edges, and inserting as much at the end of the part that it would
 * measure brings them back. After "FrameShift: Learning to Resize Fuzzer Inputs Without Breaking
 * Them". It is an offset if it may point at a copy of what it pointed at.
 *
 * Verdicts are remembered by the compare that read the field, so that most inputs
 * need no experiment at all. */
#ifndef SP_MUTATE_SIZING_H
#define SP_MUTATE_SIZING_H

#include "sp_mutate/lengths.h"
#include "sp_mutate/oracle.h"

/* A number of the input that the target compared, small enough to be a length. */
struct length_suspect {
    uint32_t place;
    uint32_t offset;
    uint8_t width;
    uint8_t encoding;
};

#define SIZING_FIELD_LIMIT 16
#define SIZING_VERDICTS 16384

/* Starts zeroed. */
struct sizing {
    struct length_verdict {
        uint8_t shape; /* What the field measures; valid once proved. */
        uint8_t proofs, failures;
    } verdicts[SIZING_VERDICTS];
};

/* Those with the shortest parts first. */
struct length_fields {
    struct length_field items[SIZING_FIELD_LIMIT];
    size_t count;
};

/* Besides the suspects, tries the words near the start that equal the size of the input or of its
 * rest. `scratch` has room for `capacity` bytes, which no experiment exceeds. */
void sizing_find(struct sizing *sizing, struct bytes input, const struct length_suspect *suspects,
                 size_t suspect_count, struct oracle oracle, uint8_t *scratch, size_t capacity,
                 struct length_fields *fields);

#endif
