#include "sp_report/coverage/setters.h"

#include "sp_base/alloc.h"

/* A value is followed back through so many parameters, in all. */
#define PARAMETER_LIMIT 16

struct setters {
    const struct reach *reach;
    const struct hidden *hidden;
    struct id_map variables;
    struct arcs stores; /* By a variable's number in that map. */
    struct arcs backwards;
};

struct setters *setters_new(const struct reach *reach, const struct hidden *hidden) {
    const struct graph *graph = reach->graph;
    struct setters *setters = xcalloc(1, sizeof *setters);
    *setters = (struct setters){reach, hidden, .backwards = graph_flow(graph, true)};
    struct arc_list list = {0};
    struct id_map *variables = &setters->variables;
    for (uint32_t i = 0; i < graph->stores.count; i++)
        arc_list_add(&list,
                     id_map_add(variables, graph->stores.items[i].variable, variables->count), i);
    setters->stores = arcs_from_list(&list, variables->count);
    return setters;
}

void setters_free(struct setters *setters) {
    id_map_free(&setters->variables);
    arcs_free(&setters->stores);
    arcs_free(&setters->backwards);
    free(setters);
}

enum fit { FIT_NONE, FIT_UNKNOWN, FIT_EXACT };

static enum fit fit_of(const struct source_store *store, const struct source_test *test,
                       const struct successor *side) {
    if (store->stored != SP_STORED_CONSTANT && store->stored != SP_STORED_BITS)
        return FIT_UNKNOWN;
    /* Widths and signs differ, but seldom matter below the 32nd bit. */
    uint64_t mask = test->mask == UINT64_MAX ? UINT32_MAX : test->mask;
    uint64_t value = (uint64_t)store->value & mask, wanted = (uint64_t)side->value & mask;
    if (side->wish != SP_WISH_EQUAL && side->wish != SP_WISH_DIFFERENT)
        return value ? FIT_UNKNOWN : FIT_NONE;
    if (store->stored == SP_STORED_BITS && !value)
        return FIT_NONE;
    return (value == wanted) == (side->wish == SP_WISH_EQUAL) ? FIT_EXACT : FIT_NONE;
}

/* How well a store explains a door, in rising order. A constant that fits is better evidence than
 * any store of unknown value. Among those, a function that only the harness could call says more
 * than a store that has run, unless that has been seen to vary. */
enum worth {
    WORTHLESS,
    BEHIND_A_DOOR,
    OUT_OF_REACH,
    HAS_RUN,
    FIXED_BY_CALLER, /* It passes a constant that does not fit, and the test sees no other. */
    UNUSED_SETTER,
    HAS_RUN_AND_VARIES,
    EXACT_BEHIND_A_DOOR,
    EXACT_OUT_OF_REACH,
    EXACT_HAS_RUN,
};

static enum worth worth_of(const struct setters *setters, const struct source_store *store,
                           enum fit fit, const struct door *door, bool varies) {
    bool is_exact = fit == FIT_EXACT;
    if (fit && setters->reach->blocks[store->block] != CODE_NOT_RUN)
        return is_exact ? EXACT_HAS_RUN : varies ? HAS_RUN_AND_VARIES : HAS_RUN;
    uint32_t number = setters->hidden->door_of[store->block];
    const struct door *way = number == NO_NODE ? NULL : &setters->hidden->doors[number];
    if (!fit || !way || way == door)
        return WORTHLESS;
    if (way->from != NO_NODE)
        return is_exact ? EXACT_BEHIND_A_DOOR : BEHIND_A_DOOR;
    bool is_in_entry = way->to == routine_of(setters->reach->graph, store->block)->entry;
    return is_exact ? EXACT_OUT_OF_REACH : is_in_entry ? UNUSED_SETTER : OUT_OF_REACH;
}

struct setter setters_find(const struct setters *setters, const struct door *door,
                           const struct source_test *test, const struct successor *side,
                           bool varies) {
    struct setter best = {0};
    enum worth most = WORTHLESS;
    uint64_t ids[1 + PARAMETER_LIMIT] = {test->origin};
    for (size_t done = 0, count = 1; done < count; done++) {
        uint32_t variable = id_map_find(&setters->variables, ids[done]);
        if (variable == ID_ABSENT)
            continue;
        FOR_EACH_ARC (number, &setters->stores, variable) {
            const struct source_store *store = &setters->reach->graph->stores.items[*number];
            if (store->stored == SP_STORED_PARAMETER && count < ARRAY_LEN(ids))
                ids[count++] = (uint64_t)store->value;
            enum fit fit = fit_of(store, test, side);
            bool has_run = setters->reach->blocks[store->block] != CODE_NOT_RUN;
            enum worth worth = done && has_run && !fit && !varies
                                   ? FIXED_BY_CALLER
                                   : worth_of(setters, store, fit, door, varies);
            if (worth <= most)
                continue;
            most = worth;
            best = (struct setter){store, has_run, fit == FIT_EXACT};
        }
    }
    return best;
}

const struct routine *setters_entry(const struct setters *setters,
                                    const struct source_store *store) {
    const struct graph *graph = setters->reach->graph;
    const struct arcs *backwards = &setters->backwards;
    uint32_t *found = xcalloc(graph->routines.count, sizeof *found), count = 0;
    bool *is_found = xcalloc(graph->routines.count, sizeof *is_found);
    const struct routine *best = NULL;
    is_found[found[count++] = graph->blocks.items[store->block].routine] = true;
    for (uint32_t done = 0; done < count && !best; done++) {
        const struct routine *routine = &graph->routines.items[found[done]];
        if (*routine->name &&
            backwards->first[routine->entry] == backwards->first[routine->entry + 1])
            best = routine;
        FOR_EACH_ARC (caller, backwards, routine->entry)
            if (!is_found[graph->blocks.items[*caller].routine])
                is_found[found[count++] = graph->blocks.items[*caller].routine] = true;
    }
    free(is_found);
    free(found);
    return best ? best : routine_of(graph, store->block);
}
