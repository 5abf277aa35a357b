/* side.h: reads an untrusted log of compares as questions about the input. */
#ifndef SP_MUTATE_SIDE_H
#define SP_MUTATE_SIDE_H

#include "sp_mutate/goals.h"
#include "sp_mutate/spot.h"
#include "sp_mutate/word.h"

struct logged_run {
    struct bytes input;
    const struct sp_compare *compares;
    size_t compare_count;
};

/* A compare seen from one side: the input may hold `have`, and should hold `want`. */
struct side {
    const struct sp_compare *compare;
    struct bytes have, want;
    bool in_switch;
    uint64_t key; /* Of its goal. */
};

/* Sides are numbered through the log, two to a compare. */
size_t side_count(struct logged_run run);

/* False if the record is damaged, or `have` would be a constant. */
bool side_get(struct logged_run run, size_t number, struct side *side);

static inline uint64_t operand_value(struct bytes integer) {
    return word_load(integer.data, integer.size, false);
}

/* `value` is its `have` or its `want`. */
static inline struct operand side_operand(const struct side *side, struct bytes value) {
    return (struct operand){side->compare->operands, value, side->compare->is_check};
}

static inline bool side_is_integer(const struct side *side) {
    return operand_is_integer(side_operand(side, side->have));
}

static inline bool side_is_number(const struct side *side) {
    return operand_is_number(side_operand(side, side->have));
}

/* Whether `want` is sought anywhere in `have`. */
static inline bool side_is_search(const struct side *side) {
    return side->compare->operands == SP_OPERANDS_SEARCH && side->have.data == side->compare->left;
}

static inline bool side_is_met(const struct side *side) {
    if (side_is_search(side))
        return memmem(side->have.data, side->have.size, side->want.data, side->want.size) != NULL;
    return bytes_equal(side->have, side->want);
}

static inline bool side_wants_varying_number(const struct side *side) {
    return side_is_number(side) && !side->compare->right_is_constant;
}

/* As in a loop that compares with a word, byte by byte. */
static inline bool side_wants_letter(const struct side *side) {
    return side_wants_varying_number(side) && side_is_integer(side) &&
           operand_value(side->want) - 1 < UINT8_MAX;
}

static inline uint64_t side_place_key(const struct side *side) {
    return goal_key(side->compare->place, (struct bytes){0});
}

/* What stays the same about a goal when the input is coloured. */
static inline uint64_t side_lasting_key(const struct side *side) {
    return side->compare->right_is_constant ? side->key : side_place_key(side);
}

#endif
