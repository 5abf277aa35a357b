#include "sp_engine/source/reach.h"

#include "sp_base/alloc.h"

struct retrace retrace_new(const struct graph *graph) {
    return (struct retrace){graph, xcalloc(graph->node_count, sizeof(uint32_t)), 0,
                            xcalloc(graph->node_count, sizeof(bool))};
}

void retrace_free(struct retrace *retrace) {
    free(retrace->nodes);
    free(retrace->is_listed);
}

void retrace_clear(struct retrace *retrace) {
    while (retrace->count)
        retrace->is_listed[retrace->nodes[--retrace->count]] = false;
}

static void list_node(struct retrace *retrace, uint32_t node) {
    if (node == NO_NODE || retrace->is_listed[node])
        return;
    retrace->is_listed[node] = true;
    retrace->nodes[retrace->count++] = node;
}

void retrace_add(struct retrace *retrace, uint32_t edge) {
    const struct graph *graph = retrace->graph;
    uint32_t done = retrace->count;
    list_node(retrace, edge < graph->counter_count ? graph->counter_nodes[edge] : NO_NODE);
    for (; done < retrace->count; done++)
        FOR_EACH_ARC (next, &graph->implications, retrace->nodes[done])
            list_node(retrace, *next);
}

static int by_most_inputs(const void *left, const void *right) {
    return ORDER(((const struct edge_tally *)right)->inputs,
                 ((const struct edge_tally *)left)->inputs);
}

/* With the commonest edges first, the first to reach a node has the greatest count for it. */
static void spread_inputs(struct reach *reach, struct retrace *found,
                          const struct edge_tally *tallies, size_t count) {
    if (!count)
        return;
    struct edge_tally *sorted = xmemdup(tallies, count * sizeof *tallies);
    qsort(sorted, count, sizeof *sorted, by_most_inputs);
    for (size_t i = 0; i < count && sorted[i].inputs; i++) {
        uint32_t done = found->count;
        retrace_add(found, sorted[i].edge);
        for (; done < found->count; done++)
            reach->inputs[found->nodes[done]] = sorted[i].inputs;
    }
    free(sorted);
}

static void doubt(struct reach *reach, uint32_t block, const bool *can_show, uint32_t *waiting,
                  size_t *count) {
    if (block == NO_NODE || can_show[block] || reach->blocks[block] != CODE_NOT_RUN)
        return;
    reach->blocks[block] = CODE_IN_DOUBT;
    waiting[(*count)++] = block;
}

static void judge_blocks(struct reach *reach, const bool *can_show) {
    const struct graph *graph = reach->graph;
    uint32_t *waiting = xcalloc(graph->blocks.count, sizeof *waiting);
    size_t count = 0;
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        if (reach->inputs[block]) {
            reach->blocks[block] = CODE_RAN;
            waiting[count++] = block;
        }
    while (count) {
        uint32_t block = waiting[--count];
        FOR_EACH_SUCCESSOR (next, graph, block)
            doubt(reach, next->block, can_show, waiting, &count);
        FOR_EACH_REFERENCE (named, graph, block)
            doubt(reach, named->block, can_show, waiting, &count);
    }
    free(waiting);
}

struct reach reach_new(const struct graph *graph, const struct edge_tally *tallies, size_t count) {
    struct reach reach = {graph, xcalloc(graph->node_count, sizeof(uint32_t)),
                          xcalloc(graph->blocks.count, 1), xcalloc(graph->lines.count, 1)};
    struct retrace found = retrace_new(graph);
    spread_inputs(&reach, &found, tallies, count);
    for (uint32_t edge = 0; edge < graph->counter_count; edge++)
        retrace_add(&found, edge);
    judge_blocks(&reach, found.is_listed);
    retrace_free(&found);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        FOR_EACH_LINE (line, graph, block)
            reach.lines[*line] = MAX(reach.lines[*line], reach.blocks[block]);
    return reach;
}

void reach_free(struct reach *reach) {
    free(reach->inputs);
    free(reach->blocks);
    free(reach->lines);
    *reach = (struct reach){0};
}
