#include "sp_classify/transitions.h"

#include "sp_base/alloc.h"

#include <string.h>

#define TRANSITION_CAP 512

static int compare(const struct transition *a, const struct transition *b) {
    if (a->is_start != b->is_start)
        return b->is_start - a->is_start;
    return a->from != b->from ? ORDER(a->from, b->from) : ORDER(a->to, b->to);
}

/* Where the transition is, or belongs. */
static uint32_t place_of(const struct transition_list *list, const struct transition *made) {
    uint32_t low = 0, high = list->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (compare(&list->items[middle], made) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(struct transition_list *list, size_t *budget) {
    if (list->count < list->capacity)
        return true;
    uint32_t more = MAX(4, list->capacity);
    if (list->capacity == TRANSITION_CAP || *budget < more * sizeof *list->items)
        return false;
    *budget -= more * sizeof *list->items;
    list->capacity += more;
    list->items = xrealloc(list->items, list->capacity, sizeof *list->items);
    return true;
}

void transitions_note(struct transition_list *list, size_t *budget, struct transition made) {
    if (list->abandoned)
        return;
    uint32_t at = place_of(list, &made);
    if (at < list->count && compare(&list->items[at], &made) == 0) {
        list->items[at].count += list->items[at].count < UINT32_MAX;
    } else if (make_room(list, budget)) {
        memmove(list->items + at + 1, list->items + at, (list->count++ - at) * sizeof made);
        made.count = 1;
        list->items[at] = made;
    } else {
        transitions_abandon(list, budget);
    }
}

void transitions_abandon(struct transition_list *list, size_t *budget) {
    *budget += list->capacity * sizeof *list->items;
    free(list->items);
    *list = (struct transition_list){.abandoned = true};
}
