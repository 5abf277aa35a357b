/* sizing.h: finds an input's length fields by experiment. A field is one if
 * raising it loses edges, and inserting as many bytes at the end of the part that
 * it would measure brings them back. After "FrameShift: Learning to Resize Fuzzer
 * Inputs Without Breaking Them".
 *
 * Verdicts are remembered by the compare that read the field, so that most inputs
 * need no experiment at all. */
#ifndef SP_MUTATE_SIZING_H
#define SP_MUTATE_SIZING_H

#include "sp_mutate/lengths.h"
#include "sp_mutate/oracle.h"

/* A word of the input that the target compared, small enough to be a length. */
struct length_suspect {
    uint32_t place;
    uint32_t offset;
    uint8_t width;
    bool big_endian;
};

#define SIZING_FIELD_LIMIT 16
#define SIZING_VERDICTS 16384
#define SIZING_GROWTH 4 /* The most bytes that an experiment adds. */

/* Starts zeroed. */
struct sizing {
    struct length_verdict {
        uint8_t anchor; /* Where the measured part begins; valid once proved. */
        uint8_t proofs, failures;
    } verdicts[SIZING_VERDICTS];
};

struct length_fields {
    struct length_field items[SIZING_FIELD_LIMIT];
    size_t count;
};

/* Besides the suspects, tries the words near the start that equal the size of
 * the input or of its rest. `scratch` needs SIZING_GROWTH more bytes than the input. */
void sizing_find(struct sizing *sizing, struct bytes input, const struct length_suspect *suspects,
                 size_t suspect_count, struct oracle oracle, uint8_t *scratch,
                 struct length_fields *fields);

#endif
