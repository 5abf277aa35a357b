#include "sp_engine/stage/replay_order.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "sp_engine/output/paths.h"
#include "sp_engine/source/nearness.h"
#include "sp_engine/store/coverage_file.h"

struct ordering {
    uint64_t *turns, *edge_turns;
    size_t entry_count, edge_count;
};

static void see_edge(void *context, uint32_t id, uint32_t edge) {
    const struct ordering *ordering = context;
    if (id < ordering->entry_count && edge < ordering->edge_count)
        ordering->turns[id] = MIN(ordering->turns[id], ordering->edge_turns[edge]);
}

/* Nearest first; and of two edges that are as near, the rarer. */
static uint64_t *order_edges(const struct graph *graph, const struct coverage_record *record,
                             const struct change *change) {
    struct reach reach = reach_new(graph, record->tallies, record->tally_count);
    struct hunks hunks = hunks_find(graph, change, BEFORE_CHANGE);
    uint32_t *nearness = nearness_of_nodes(&reach, &hunks);
    uint64_t *turns = xcalloc_ones(graph->counter_count, sizeof *turns);
    for (uint32_t edge = 0; edge < graph->counter_count; edge++) {
        uint32_t node = graph->counter_nodes[edge];
        if (node != NO_NODE && nearness[node] != UINT32_MAX)
            turns[edge] = (uint64_t)nearness[node] << 32 | reach.inputs[node];
    }
    free(nearness);
    hunks_free(&hunks);
    reach_free(&reach);
    return turns;
}

/* The earlier build is mostly of the code before the change. If it is of an earlier try at the same
 * change, the lines are a little off, which matters little for an order. */
uint64_t *replay_order(const char *dir, const struct change *change, size_t entry_count,
                       size_t *passing) {
    *passing = 0;
    if (!entry_count)
        return NULL;
    char *path = xformat("%s/" PATHS_FILE_NAME, dir);
    struct bytes paths = {0};
    struct coverage_record record = {0};
    struct graph *graph = NULL;
    struct ordering ordering = {0};
    if ((paths.data = file_read(path, PATHS_FILE_LIMIT, &paths.size, NULL)) &&
        !coverage_file_read(dir, &record) && !source_file_read(dir, record.source_hash, &graph)) {
        ordering = (struct ordering){xcalloc_ones(entry_count, sizeof(uint64_t)),
                                     order_edges(graph, &record, change), entry_count,
                                     graph->counter_count};
        paths_parse(paths, see_edge, &ordering);
    }
    for (size_t id = 0; id < ordering.entry_count; id++)
        *passing += ordering.turns[id] >> 32 < NOT_PASSING;
    free(ordering.edge_turns);
    graph_free(graph);
    coverage_record_free(&record);
    free((void *)paths.data);
    free(path);
    return ordering.turns;
}
