#include "sp_engine/source/arcs.h"

#include "sp_base/alloc.h"

void arc_list_add(struct arc_list *list, uint32_t from, uint32_t to) {
    if (list->count == list->capacity)
        list->items = grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = (struct arc){from, to};
}

struct arcs arcs_from_list(struct arc_list *list, uint32_t node_count) {
    struct arcs arcs = {xcalloc((size_t)node_count + 1, sizeof(uint32_t)),
                        xcalloc(list->count, sizeof(uint32_t))};
    for (size_t i = 0; i < list->count; i++)
        arcs.first[list->items[i].from]++;
    for (uint32_t node = 0; node < node_count; node++)
        arcs.first[node + 1] += arcs.first[node];
    /* Each node's part is filled from its end, which leaves `first` at its start. */
    for (size_t i = list->count; i-- > 0;)
        arcs.to[--arcs.first[list->items[i].from]] = list->items[i].to;
    free(list->items);
    *list = (struct arc_list){0};
    return arcs;
}

void arcs_free(struct arcs *arcs) {
    free(arcs->first);
    free(arcs->to);
    *arcs = (struct arcs){0};
}
