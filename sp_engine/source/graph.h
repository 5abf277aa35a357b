/* graph.h: a whole program as it was written, put together from the source maps of its units.
 * sp_abi/source.h explains the terms. All numbers in a graph are in range, whatever it was read
 * from, but its text is the target's. */
#ifndef SP_ENGINE_SOURCE_GRAPH_H
#define SP_ENGINE_SOURCE_GRAPH_H

#include "sp_abi/source.h"
#include "sp_base/files.h"
#include "sp_base/id_map.h"
#include "sp_engine/source/arcs.h"
#include "sp_mutate/bytes.h"

#define NO_NODE ID_ABSENT

struct source_line {
    uint32_t file, number;
};

struct routine {
    const char *name;         /* Empty for a function that is opaque. */
    struct source_line place; /* Its number is 0 if the routine is opaque. */
    uint32_t entry, block_count;
};

/* Each list ends where that of the next block begins. There is a block after the last for that. */
struct block {
    uint32_t routine;
    uint32_t first_line, first_successor, first_reference;
    uint32_t test; /* Or NO_NODE. */
};

struct successor {
    uint32_t block;
    enum sp_wish wish;
    int64_t value;
    const char *outcome;
};

struct referent {
    uint32_t block; /* A routine's entry; NO_NODE if it is not instrumented. */
    bool implies_entry;
};

struct source_test {
    const char *subject, *origin_name;
    struct source_line place;
    enum sp_subject kind;
    uint64_t origin, mask;
};

struct source_store {
    uint64_t variable;
    int64_t value;
    enum sp_stored stored;
    uint32_t block, line_number;
};

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

struct graph {
    struct names files;
    LIST_OF(struct source_line) lines; /* Each line of the program once. */
    LIST_OF(struct routine) routines;
    LIST_OF(struct block) blocks;
    LIST_OF(uint32_t) block_lines;
    LIST_OF(struct successor) successors;
    LIST_OF(struct referent) references;
    LIST_OF(struct source_test) tests;
    LIST_OF(struct source_store) stores;
    LIST_OF(struct sp_source_compare) compares;
    struct id_map entries; /* By symbol. */

    uint32_t node_count; /* The blocks come first, and then the steps. */
    struct arcs implications;
    uint32_t *counter_nodes; /* By edge: its step, or NO_NODE. */
    uint32_t counter_count;

    struct names texts;
    const char *problem; /* Why a part of the log was left out, as a static phrase; or NULL. */
};

/* Takes as much as is sound. The log is not trusted, and is not needed afterwards. */
struct graph *graph_read(struct bytes log);
void graph_free(struct graph *graph); /* Accepts NULL. */

static inline const struct routine *routine_of(const struct graph *graph, uint32_t block) {
    return &graph->routines.items[graph->blocks.items[block].routine];
}

static inline bool is_opaque(const struct routine *routine) {
    return !routine->place.number;
}

/* Declares `item`, and points it at each of a block's lines, successors or references in turn. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types and declared names take none. */
#define FOR_EACH_OF_BLOCK(item, type, list, first, graph, number)                                  \
    for (const type *item = (graph)->list.items + (graph)->blocks.items[number].first,             \
                    *item##_end = (graph)->list.items + (graph)->blocks.items[(number) + 1].first; \
         item < item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */
#define FOR_EACH_LINE(item, graph, number)                                                         \
    FOR_EACH_OF_BLOCK(item, uint32_t, block_lines, first_line, graph, number)
#define FOR_EACH_SUCCESSOR(item, graph, number)                                                    \
    FOR_EACH_OF_BLOCK(item, struct successor, successors, first_successor, graph, number)
#define FOR_EACH_REFERENCE(item, graph, number)                                                    \
    FOR_EACH_OF_BLOCK(item, struct referent, references, first_reference, graph, number)

/* From each block to its successors and to what it refers to; or the other way. */
struct arcs graph_flow(const struct graph *graph, bool backwards);

#endif
