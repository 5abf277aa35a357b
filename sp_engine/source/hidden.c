#include "sp_engine/source/hidden.h"

#include "sp_base/alloc.h"

#include <math.h>

/* Measuring every door of a large program in which all lead to the same code would take minutes.
 * After so many blocks, each door gets whatever is left behind it when its turn comes. */
#define VISIT_LIMIT 100000000

struct search {
    const struct reach *reach;
    struct arcs flow;
    struct hidden *hidden;
    uint32_t *found, found_count;
    uint32_t *block_stamps, *line_stamps, stamp; /* A line that is taken has the greatest. */
};

/* Lists the blocks behind `start` that no door has yet, and returns the number of their lines. */
static uint32_t explore(struct search *search, uint32_t start) {
    const struct reach *reach = search->reach;
    uint32_t lines = 0, stamp = ++search->stamp;
    search->found_count = 0;
    if (search->hidden->door_of[start] != NO_NODE)
        return 0;
    search->found[search->found_count++] = start;
    search->block_stamps[start] = stamp;
    for (uint32_t done = 0; done < search->found_count; done++) {
        FOR_EACH_LINE (line, reach->graph, search->found[done])
            if (reach->lines[*line] == CODE_NOT_RUN && search->line_stamps[*line] < stamp) {
                search->line_stamps[*line] = stamp;
                lines++;
            }
        FOR_EACH_ARC (next, &search->flow, search->found[done])
            if (reach->blocks[*next] == CODE_NOT_RUN && search->block_stamps[*next] != stamp &&
                search->hidden->door_of[*next] == NO_NODE) {
                search->block_stamps[*next] = stamp;
                search->found[search->found_count++] = *next;
            }
    }
    search->hidden->visits += search->found_count;
    return lines;
}

static void take_found(struct search *search, struct door door) {
    struct hidden *hidden = search->hidden;
    for (uint32_t i = 0; i < search->found_count; i++) {
        hidden->door_of[search->found[i]] = hidden->count;
        FOR_EACH_LINE (line, search->reach->graph, search->found[i])
            search->line_stamps[*line] = UINT32_MAX;
    }
    hidden->doors[hidden->count++] = door;
}

static bool is_before(const struct door *a, const struct door *b) {
    return a->lines != b->lines ? a->lines > b->lines : a->to < b->to;
}

static void sink_door(struct door *heap, size_t count) {
    struct door moving = heap[0];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* Greedy. What a door hides only ever shrinks, so just the one on top need be measured again. */
static void divide(struct search *search, struct door *heap, size_t count) {
    while (count) {
        uint32_t lines = explore(search, heap[0].to);
        bool is_settled = lines == heap[0].lines || search->hidden->visits > VISIT_LIMIT;
        heap[0].lines = lines;
        if (is_settled && lines)
            take_found(search, heap[0]);
        if (is_settled || !lines)
            heap[0] = heap[--count];
        sink_door(heap, count);
    }
}

static size_t list_doors(const struct search *search, struct door *doors) {
    const struct reach *reach = search->reach;
    uint32_t blocks = reach->graph->blocks.count, *from = xcalloc(blocks, sizeof *from);
    for (uint32_t block = 0; block < blocks; block++)
        FOR_EACH_ARC (next, &search->flow, block)
            if (reach->blocks[block] != CODE_NOT_RUN && reach->blocks[*next] == CODE_NOT_RUN &&
                (!from[*next] || reach->inputs[block] > reach->inputs[from[*next] - 1]))
                from[*next] = block + 1;
    size_t count = 0;
    for (uint32_t block = 0; block < blocks; block++)
        if (from[block])
            doors[count++] = (struct door){from[block] - 1, block, UINT32_MAX};
    free(from);
    return count;
}

static size_t list_unused(const struct search *search, struct door *doors) {
    const struct graph *graph = search->reach->graph;
    bool *is_named = xcalloc(graph->blocks.count, sizeof *is_named);
    for (uint32_t block = 0; block < graph->blocks.count; block++)
        FOR_EACH_REFERENCE (named, graph, block)
            if (named->block != NO_NODE && routine_of(graph, block)->entry != named->block)
                is_named[named->block] = true;
    size_t count = 0;
    for (size_t i = 0; i < graph->routines.count; i++) {
        const struct routine *routine = &graph->routines.items[i];
        if (*routine->name && !is_named[routine->entry] &&
            search->reach->blocks[routine->entry] == CODE_NOT_RUN)
            doors[count++] = (struct door){NO_NODE, routine->entry, UINT32_MAX};
    }
    free(is_named);
    return count;
}

struct hidden hidden_find(const struct reach *reach, bool with_unused) {
    const struct graph *graph = reach->graph;
    size_t blocks = graph->blocks.count;
    struct hidden hidden = {xcalloc(blocks, sizeof(struct door)),
                            .door_of = xcalloc_ones(blocks, sizeof(uint32_t))};
    struct search search = {reach,
                            graph_flow(graph, false),
                            &hidden,
                            xcalloc(blocks, sizeof(uint32_t)),
                            .block_stamps = xcalloc(blocks, sizeof(uint32_t)),
                            .line_stamps = xcalloc(graph->lines.count, sizeof(uint32_t))};
    struct door *heap = xcalloc(blocks, sizeof *heap);
    divide(&search, heap, list_doors(&search, heap));
    hidden.door_count = hidden.count;
    if (with_unused)
        divide(&search, heap, list_unused(&search, heap));
    free(heap);
    free(search.found);
    free(search.block_stamps);
    free(search.line_stamps);
    arcs_free(&search.flow);
    return hidden;
}

void hidden_free(struct hidden *hidden) {
    free(hidden->doors);
    free(hidden->door_of);
    *hidden = (struct hidden){0};
}

float *hidden_lures(const struct hidden *hidden, const struct reach *reach) {
    float *lures = xcalloc(reach->graph->blocks.count, sizeof *lures);
    for (const struct door *door = hidden->doors; door < hidden->doors + hidden->door_count; door++)
        lures[door->from] += sqrtf((float)door->lines / (1 + (float)reach->inputs[door->from]));
    return lures;
}
