/* checksum.h: tells a checksum from any other test for equality, and puts an input's checksums
 * right. It knows no algorithm: the target works each sum out, and its log says what that was. */
#ifndef SP_MUTATE_CHECKSUM_H
#define SP_MUTATE_CHECKSUM_H

#include "sp_mutate/finder.h"
#include "sp_mutate/oracle.h"
#include "sp_mutate/side.h"

/* A compare of a field of the input with a sum of other bytes. */
struct checksum {
    uint32_t place;
    bool field_is_left;
    uint8_t encoding, radix; /* Of the field. */
};

/* `met` is what the gauge reads for the indexed input, with equal operands. It is a checksum if one
 * operand is a field, and the other moves with bytes near that field without being a copy of them.
 * `work` has room for the input. */
bool checksum_recognise(const struct finder *input, const struct sp_compare *met,
                        struct gauge gauge, uint8_t *work, struct checksum *found);

struct mending {
    const struct checksum *checksums;
    size_t checksum_count;
    /* Runs a variant while they are forgiven, and logs each time that one is tested. The log lasts
     * until the next call. Returns false if there is none. */
    bool (*run)(void *context, struct bytes variant, struct logged_run *log);
    void *context;
    struct finder *finder;
    uint8_t *scratch; /* Of `capacity` bytes. */
    size_t capacity;
    uint32_t culprit; /* The place of the checksum that was worked on last. */
};

/* Mends the fields in the order of their tests, until a run needs nothing forgiven. Returns the
 * size of that input, which `data` then holds; or 0 if a field cannot be found. */
size_t checksums_mend(struct mending *mending, uint8_t *data, size_t size);

#endif
