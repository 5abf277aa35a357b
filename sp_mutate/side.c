#include "sp_mutate/side.h"

#define LOG_LIMIT 65536

static bool same_switch(const struct sp_compare *a, const struct sp_compare *b) {
    return a->place == b->place && memcmp(a->left, b->left, a->left_size) == 0;
}

bool side_get(struct logged_run run, size_t number, struct side *side) {
    size_t index = number / 2;
    bool mirrored = number % 2;
    const struct sp_compare *compare = &run.compares[index];
    if (!sp_compare_is_sound(compare) || (mirrored && compare->right_is_constant))
        return false;
    struct bytes left = {compare->left, compare->left_size};
    struct bytes right = {compare->right, compare->right_size};
    *side = (struct side){compare, mirrored ? right : left, mirrored ? left : right, false, 0};
    side->in_switch = compare->right_is_constant && compare->operands == SP_OPERANDS_INTEGERS &&
                      ((index > 0 && same_switch(compare, compare - 1)) ||
                       (index + 1 < run.compare_count && same_switch(compare, compare + 1)));
    side->key = goal_key(compare->place, side->want);
    return true;
}

size_t side_count(struct logged_run run) {
    return 2 * (run.compare_count < LOG_LIMIT ? run.compare_count : LOG_LIMIT);
}
