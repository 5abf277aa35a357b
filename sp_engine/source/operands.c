#include "sp_engine/source/operands.h"

#include "sp_base/alloc.h"

#include <string.h>

struct operand_record *operands_place(struct operands *operands, uint32_t place) {
    uint32_t number = operands->count < OPERAND_PLACE_LIMIT
                          ? id_map_add(&operands->numbers, place, operands->count)
                          : id_map_find(&operands->numbers, place);
    if (number == operands->count) {
        operands->records = grow(operands->records, &operands->capacity, ++operands->count,
                                 sizeof *operands->records);
        operands->records[number] = (struct operand_record){.place = place};
    }
    return number == ID_ABSENT ? NULL : &operands->records[number];
}

const struct operand_record *operands_find(const struct operands *operands, uint32_t place) {
    uint32_t number = id_map_find(&operands->numbers, place);
    return number == ID_ABSENT ? NULL : &operands->records[number];
}

static bool holds(const struct operand_sample *sample, const uint8_t *bytes, uint8_t size) {
    return sample->size == size && memcmp(sample->bytes, bytes, size) == 0;
}

static void fill(struct operand_sample *sample, const uint8_t *bytes, uint8_t size) {
    memcpy(sample->bytes, bytes, sample->size = size);
}

static void add_compare(struct operand_record *record, const struct sp_compare *compare) {
    if (!record->count) {
        record->kind = compare->operands;
        record->right_is_constant = compare->right_is_constant;
        fill(&record->right, compare->right, compare->right_size);
    }
    record->right_varies =
        record->right_varies || !holds(&record->right, compare->right, compare->right_size);
    if (record->has_more)
        return;
    for (uint8_t i = 0; i < record->count; i++)
        if (holds(&record->left[i], compare->left, compare->left_size))
            return;
    record->has_more = record->count == OPERAND_SAMPLES;
    if (!record->has_more)
        fill(&record->left[record->count++], compare->left, compare->left_size);
}

void operands_add(struct operands *operands, const struct sp_compare *compares, size_t count) {
    struct operand_record *record = NULL;
    for (const struct sp_compare *compare = compares; count--; compare++) {
        if (!record || record->place != compare->place)
            record = operands_place(operands, compare->place);
        if (record)
            add_compare(record, compare);
    }
}

void operands_free(struct operands *operands) {
    if (!operands)
        return;
    free(operands->records);
    id_map_free(&operands->numbers);
    *operands = (struct operands){0};
}
