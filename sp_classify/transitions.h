/* transitions.h: the changes of value that single objects made in the traces. They are kept for
 * reports alone: no label, rank or plan reads them. */
#ifndef SP_CLASSIFY_TRANSITIONS_H
#define SP_CLASSIFY_TRANSITIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct transition {
    int64_t from, to;
    bool is_start;  /* `to` is the first value that an object was given, and `from` is 0. */
    uint32_t count; /* How often it was made. Saturates. */
};

/* One variable's, sorted, in 12 KiB at most. */
struct transition_list {
    struct transition *items;
    uint32_t count, capacity;
    bool abandoned; /* It stays empty: there were too many for a state machine, or no room. */
};

/* Counts one. The list's memory is taken from `*budget`, a number of bytes. */
void transitions_note(struct transition_list *list, size_t *budget, struct transition made);

/* Frees the list, and gives its memory back to `*budget`. */
void transitions_abandon(struct transition_list *list, size_t *budget);

#endif
