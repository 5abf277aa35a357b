/* operands.h: a few of the values that each compare has been given, so that a report can say what a
 * test that is in the way has seen. */
#ifndef SP_ENGINE_SOURCE_OPERANDS_H
#define SP_ENGINE_SOURCE_OPERANDS_H

#include "sp_abi/observation.h"
#include "sp_base/id_map.h"

#define OPERAND_SAMPLES 5
#define OPERAND_PLACE_LIMIT (1U << 16)

/* All are bytes, so that a file can hold it as it is. */
struct operand_sample {
    uint8_t size, bytes[SP_COMPARE_BYTES];
};

struct operand_record {
    uint32_t place;
    uint8_t kind; /* An enum sp_operands. */
    bool right_is_constant, right_varies;
    bool has_more; /* Different left operands than there is room for. */
    uint8_t count;
    struct operand_sample right, left[OPERAND_SAMPLES];
};

/* Starts as all zeros. */
struct operands {
    struct operand_record *records;
    size_t count, capacity;
    struct id_map numbers; /* By place. */
};

/* Takes in the log of a run. Places beyond the limit are passed over. */
void operands_add(struct operands *operands, const struct sp_compare *compares, size_t count);

/* Returns the place's record, which is empty if it is new; or NULL at the limit. */
struct operand_record *operands_place(struct operands *operands, uint32_t place);
const struct operand_record *operands_find(const struct operands *operands, uint32_t place);
void operands_free(struct operands *operands); /* Accepts NULL. */

#endif
