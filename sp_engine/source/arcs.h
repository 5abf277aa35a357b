/* arcs.h: the arcs of a directed graph, listed by the node that they leave. */
#ifndef SP_ENGINE_SOURCE_ARCS_H
#define SP_ENGINE_SOURCE_ARCS_H

#include <stddef.h>
#include <stdint.h>

/* Starts as all zeros. */
struct arc_list {
    struct arc {
        uint32_t from, to;
    } * items;
    size_t count, capacity;
};

void arc_list_add(struct arc_list *list, uint32_t from, uint32_t to);

struct arcs {
    uint32_t *first; /* For each node, and one more. */
    uint32_t *to;
};

/* Frees the list. Each `from` in it must be below `node_count`. */
struct arcs arcs_from_list(struct arc_list *list, uint32_t node_count);
void arcs_free(struct arcs *arcs);

/* Declares `next`, and points it at each node that `node` leads to. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none. */
#define FOR_EACH_ARC(next, arcs, node)                                                             \
    for (const uint32_t *next = (arcs)->to + (arcs)->first[node],                                  \
                        *next##_end = (arcs)->to + (arcs)->first[(node) + 1];                      \
         next < next##_end; next++)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
