#include "sp_engine/source/nearness.h"

#include "sp_base/alloc.h"

#include <math.h>

/* Each test or call on the way to a changed block leaves this part of a place's worth. */
#define KEPT_PER_STEP 0.5F
#define FURTHEST_STEP 60 /* Beyond this, a float would lose the worth altogether. */

static struct arcs implied_by(const struct graph *graph) {
    struct arc_list list = {0};
    for (uint32_t node = 0; node < graph->node_count; node++)
        FOR_EACH_ARC (next, &graph->implications, node)
            arc_list_add(&list, *next, node);
    return arcs_from_list(&list, graph->node_count);
}

struct sweep {
    uint32_t *distances, *found, count;
};

static void reach_at(struct sweep *sweep, uint32_t node, uint32_t distance) {
    if (sweep->distances[node] != UINT32_MAX)
        return;
    sweep->distances[node] = distance;
    sweep->found[sweep->count++] = node;
}

static struct sweep sweep_new(size_t nodes) {
    return (struct sweep){xcalloc_ones(nodes, sizeof(uint32_t)), xcalloc(nodes, sizeof(uint32_t)),
                          0};
}

/* What implies a node is as near as that is. */
static void close_sweep(struct sweep *sweep, const struct arcs *implying, uint32_t first) {
    for (; first < sweep->count; first++)
        FOR_EACH_ARC (before, implying, sweep->found[first])
            reach_at(sweep, *before, sweep->distances[sweep->found[first]]);
}

static int by_inputs(const void *left, const void *right, void *inputs) {
    return ORDER(((uint32_t *)inputs)[*(const uint32_t *)left],
                 ((uint32_t *)inputs)[*(const uint32_t *)right]);
}

uint32_t *nearness_of_nodes(const struct reach *reach, const struct hunks *hunks) {
    const struct graph *graph = reach->graph;
    struct arcs implying = implied_by(graph), backwards = graph_flow(graph, true);
    struct sweep sweep = sweep_new(graph->node_count);
    uint32_t *changed = xcalloc(graph->blocks.count, sizeof *changed), count = 0;
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        if (hunks->of_block[block] != NO_NODE)
            changed[count++] = block;
    qsort_r(changed, count, sizeof *changed, by_inputs, reach->inputs);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t first = sweep.count;
        reach_at(&sweep, changed[i], MIN(reach->inputs[changed[i]], NOT_PASSING - 1));
        close_sweep(&sweep, &implying, first);
    }
    for (uint32_t level = NOT_PASSING, first = 0; first < sweep.count; level++) {
        for (uint32_t end = sweep.count; first < end; first++)
            if (sweep.found[first] < graph->blocks.count)
                FOR_EACH_ARC (before, &backwards, sweep.found[first])
                    reach_at(&sweep, *before, level);
        close_sweep(&sweep, &implying, first);
    }
    free(changed);
    free(sweep.found);
    arcs_free(&backwards);
    arcs_free(&implying);
    return sweep.distances;
}

/* One sweep goes back from all changed blocks, and stops at code that has run. Each block that it
 * meets serves the hunk that is nearest. */
float *nearness_lures(const struct reach *reach, const struct hunks *hunks,
                      const struct arcs *backwards) {
    uint32_t blocks = reach->graph->blocks.count;
    struct sweep sweep = sweep_new(blocks);
    uint32_t *serves = xmemdup(hunks->of_block, blocks * sizeof *serves);
    float *lures = xcalloc(blocks, sizeof *lures), *sums = xcalloc(hunks->count, sizeof *sums);
    for (uint32_t block = 0; block < blocks; block++)
        if (serves[block] != NO_NODE)
            reach_at(&sweep, block, 0);
    for (uint32_t done = 0; done < sweep.count; done++) {
        uint32_t block = sweep.found[done], distance = sweep.distances[block];
        if (reach->blocks[block] == CODE_RAN) {
            lures[block] = powf(KEPT_PER_STEP, (float)MIN(distance, FURTHEST_STEP));
            sums[serves[block]] += lures[block];
            continue;
        }
        FOR_EACH_ARC (before, backwards, block) {
            serves[*before] = serves[*before] == NO_NODE ? serves[block] : serves[*before];
            reach_at(&sweep, *before, distance + 1);
        }
    }
    for (uint32_t i = 0; i < sweep.count; i++)
        if (lures[sweep.found[i]] > 0)
            lures[sweep.found[i]] /= sums[serves[sweep.found[i]]];
    free(sums);
    free(serves);
    free(sweep.found);
    free(sweep.distances);
    return lures;
}
