#include "sp_engine/source/graph.h"

#include "sp_abi/observation.h"
#include "sp_base/alloc.h"
#include "sp_engine/source/unit_map.h"

#include <xxhash.h>

#define UNPACKED_LIMIT (UINT64_C(2) << 30) /* Of all units. It keeps every count below STEP. */

/* Marks a step's number until the blocks, which come before the steps, have all been counted. */
#define STEP (1U << 31)

#define APPEND(list, ...)                                                                          \
    ((list).count == (list).capacity ? (list).items = grow((list).items, &(list).capacity,         \
                                                           (list).count + 1, sizeof *(list).items) \
                                     : NULL,                                                       \
     (list).items[(list).count++] = (__VA_ARGS__))

struct function {
    uint32_t first_step, counters;
};

struct builder {
    struct graph *graph;
    struct id_map files, lines, identities, function_numbers;
    LIST_OF(uint64_t) symbols; /* Of each reference. */
    LIST_OF(struct function) functions;
    LIST_OF(struct sp_source_placement) placements;
    struct arc_list implications;
    uint32_t step_count;
    uint64_t unpacked;
};

/* The unit in hand. The pointers move on with each block. */
struct cursor {
    const char *text;
    const struct sp_source_block *block;
    const struct sp_source_line *line;
    const struct sp_source_successor *successor;
    const struct sp_source_reference *reference;
    const struct sp_source_store *store;
    const struct sp_source_test *test;
    sp_source_text last_path;
    uint32_t last_file; /* NO_NODE at first. */
};

static struct source_line place_of(struct builder *builder, struct cursor *at,
                                   struct sp_source_line line) {
    if (at->last_file == NO_NODE || at->last_path != line.file) {
        struct names *files = &builder->graph->files;
        const char *path = at->text + line.file;
        at->last_path = line.file;
        at->last_file = id_map_add(&builder->files, XXH3_64bits(path, strlen(path)), files->count);
        if (at->last_file == files->count)
            names_add(files, xstrdup(path));
    }
    return (struct source_line){at->last_file, line.number};
}

static void add_line(struct builder *builder, struct source_line place) {
    struct graph *graph = builder->graph;
    uint32_t line =
        id_map_add(&builder->lines, (uint64_t)place.file << 32 | place.number, graph->lines.count);
    if (line == graph->lines.count)
        APPEND(graph->lines, place);
    APPEND(graph->block_lines, line);
}

static struct block next_block(const struct graph *graph) {
    return (struct block){graph->routines.count - 1, graph->block_lines.count,
                          graph->successors.count, graph->references.count, NO_NODE};
}

static void add_block(struct builder *builder, struct cursor *at, uint32_t entry) {
    struct graph *graph = builder->graph;
    struct block block = next_block(graph);
    for (uint32_t i = 0; i < at->block->lines; i++)
        add_line(builder, place_of(builder, at, at->line[i]));
    for (const struct sp_source_successor *next = at->successor;
         next < at->successor + at->block->successors; next++)
        APPEND(graph->successors, (struct successor){entry + next->block, next->wish, next->value,
                                                     at->text + next->outcome});
    for (uint32_t i = 0; i < at->block->references; i++) {
        APPEND(graph->references, (struct referent){NO_NODE, at->reference[i].implies_entry});
        APPEND(builder->symbols, at->reference[i].symbol);
    }
    for (const struct sp_source_store *store = at->store; store < at->store + at->block->stores;
         store++)
        APPEND(graph->stores, (struct source_store){store->variable, store->value, store->stored,
                                                    graph->blocks.count, store->line});
    if (at->block->tests) {
        const struct sp_source_test *test = at->test;
        block.test = graph->tests.count;
        APPEND(graph->tests,
               (struct source_test){at->text + test->subject, at->text + test->origin_name,
                                    place_of(builder, at, test->line), test->kind, test->origin,
                                    test->mask});
    }
    APPEND(graph->blocks, block);
}

static void pass_block(struct cursor *at) {
    at->line += at->block->lines;
    at->successor += at->block->successors;
    at->reference += at->block->references;
    at->store += at->block->stores;
    at->test += at->block->tests;
    at->block++;
}

/* Returns its entry, which is that of an earlier unit's copy if there is one. */
static uint32_t add_routine(struct builder *builder, struct cursor *at,
                            const struct sp_source_routine *routine) {
    struct graph *graph = builder->graph;
    uint32_t number = id_map_add(&builder->identities, routine->identity, graph->routines.count);
    bool is_copy = number < graph->routines.count &&
                   graph->routines.items[number].block_count == routine->block_count;
    uint32_t entry = is_copy ? graph->routines.items[number].entry : graph->blocks.count;
    if (!is_copy)
        APPEND(graph->routines,
               (struct routine){
                   at->text + routine->name,
                   place_of(builder, at, (struct sp_source_line){routine->file, routine->line}),
                   entry, routine->block_count});
    for (uint32_t i = 0; i < routine->block_count; i++, pass_block(at))
        if (!is_copy)
            add_block(builder, at, entry);
    id_map_add(&graph->entries, routine->symbol, entry);
    return entry;
}

static void add_unit(struct builder *builder, struct unit_map *map) {
    struct graph *graph = builder->graph;
    const struct sp_source_counts *counts = &map->counts;
    struct cursor at = {map->text,   map->blocks, map->lines, map->successors, map->references,
                        map->stores, map->tests,  0,          NO_NODE};
    names_add(&graph->texts, map->text);
    map->text = NULL;

    uint32_t *nodes = xcalloc((size_t)counts->blocks + map->step_count, sizeof *nodes), count = 0;
    uint32_t first_new = graph->blocks.count;
    for (uint32_t r = 0; r < counts->routines; r++)
        for (uint32_t i = 0, entry = add_routine(builder, &at, &map->routines[r]);
             i < map->routines[r].block_count; i++)
            nodes[count++] = entry + i;
    for (uint32_t f = 0; f < counts->functions; f++) {
        const struct sp_source_function *function = &map->functions[f];
        id_map_add(&builder->function_numbers, function->key, builder->functions.count);
        APPEND(builder->functions, (struct function){builder->step_count, function->counters});
        for (uint32_t i = 0; i < function->steps; i++)
            nodes[count++] = STEP | builder->step_count++;
    }
    for (uint32_t i = 0; i < counts->implications; i++)
        if (nodes[map->implications[i].from] >= first_new)
            arc_list_add(&builder->implications, nodes[map->implications[i].from],
                         nodes[map->implications[i].to]);
    for (uint32_t i = 0; i < counts->compares; i++)
        APPEND(graph->compares,
               (struct sp_source_compare){map->compares[i].place, nodes[map->compares[i].block]});
    free(nodes);
}

/* Returns the record's size, or 0 if the log cannot be followed further. */
static size_t read_record(struct builder *builder, struct bytes rest) {
    union {
        struct sp_source_header header;
        struct sp_source_placement placement;
    } record;
    _Static_assert(sizeof record.header == sizeof record.placement, "the magic tells them apart");
    if (rest.size < sizeof record)
        return 0;
    memcpy(&record, rest.data, sizeof record);
    if (record.placement.magic == SP_SOURCE_PLACEMENT_MAGIC) {
        APPEND(builder->placements, record.placement);
        return sizeof record;
    }
    struct bytes stream = {rest.data + sizeof record, record.header.packed_size};
    if (record.header.magic != SP_SOURCE_MAP_MAGIC || stream.size > rest.size - sizeof record)
        return 0;
    struct unit_map map = {0};
    builder->unpacked += record.header.unpacked_size;
    if (builder->unpacked >= UNPACKED_LIMIT)
        builder->graph->problem = "the maps unpack to more than 2 GiB";
    else if (unit_map_open(&map, stream, record.header.unpacked_size))
        add_unit(builder, &map);
    else
        builder->graph->problem = "a unit's map is damaged, or unpacks to more than 256 MiB";
    unit_map_close(&map);
    return sizeof record + stream.size;
}

static void link_nodes(struct builder *builder) {
    struct graph *graph = builder->graph;
    uint32_t blocks = graph->blocks.count;
    graph->node_count = blocks + builder->step_count;
    for (size_t i = 0; i < builder->implications.count; i++) {
        struct arc *arc = &builder->implications.items[i];
        arc->from = arc->from & STEP ? arc->from - STEP + blocks : arc->from;
        arc->to = arc->to & STEP ? arc->to - STEP + blocks : arc->to;
    }
    for (size_t i = 0; i < builder->symbols.count; i++)
        graph->references.items[i].block = id_map_find(&graph->entries, builder->symbols.items[i]);
    /* Nothing shows whether a table was used, so it counts as used by whatever names it. */
    for (uint32_t block = 0; block < blocks; block++)
        FOR_EACH_REFERENCE (reference, graph, block) {
            const struct routine *named =
                reference->block == NO_NODE ? NULL : routine_of(graph, reference->block);
            if (named && (reference->implies_entry || (is_opaque(named) && *named->name)))
                arc_list_add(&builder->implications, block, reference->block);
        }
    graph->implications = arcs_from_list(&builder->implications, graph->node_count);
}

static void place_counters(struct builder *builder) {
    struct graph *graph = builder->graph;
    size_t capacity = 0, placed = 0;
    for (size_t i = 0; i < builder->placements.count && placed <= SP_STATE_BASE; i++) {
        struct sp_source_placement placement = builder->placements.items[i];
        uint32_t number = id_map_find(&builder->function_numbers, placement.key);
        if (number == ID_ABSENT)
            continue;
        struct function function = builder->functions.items[number];
        size_t end = (size_t)placement.first_edge + function.counters;
        if (end > SP_STATE_BASE)
            continue;
        graph->counter_nodes = grow(graph->counter_nodes, &capacity, end + 1, sizeof(uint32_t));
        while (graph->counter_count < end)
            graph->counter_nodes[graph->counter_count++] = NO_NODE;
        for (uint32_t k = 0; k < function.counters; k++, placed++)
            graph->counter_nodes[placement.first_edge + k] =
                graph->blocks.count + function.first_step + k;
    }
}

struct graph *graph_read(struct bytes log) {
    struct graph *graph = xcalloc(1, sizeof *graph);
    /* The loops over a block's lists add to these pointers, so none may be null. */
    graph->block_lines.items = xcalloc(1, sizeof *graph->block_lines.items);
    graph->successors.items = xcalloc(1, sizeof *graph->successors.items);
    graph->references.items = xcalloc(1, sizeof *graph->references.items);
    struct builder builder = {.graph = graph};
    for (size_t at = 0, size = 1; at < log.size && size; at += size)
        if (!(size = read_record(&builder, (struct bytes){log.data + at, log.size - at})))
            graph->problem = "the maps are damaged, of a later version, or more than 128 MiB";
    APPEND(graph->blocks, next_block(graph));
    graph->blocks.count--; /* That one only ends the lists of the last. */
    link_nodes(&builder);
    place_counters(&builder);

    id_map_free(&builder.files);
    id_map_free(&builder.lines);
    id_map_free(&builder.identities);
    id_map_free(&builder.function_numbers);
    free(builder.symbols.items);
    free(builder.functions.items);
    free(builder.placements.items);
    return graph;
}

void graph_free(struct graph *graph) {
    if (!graph)
        return;
    void *arrays[] = {graph->lines.items,       graph->routines.items,   graph->blocks.items,
                      graph->block_lines.items, graph->successors.items, graph->references.items,
                      graph->tests.items,       graph->stores.items,     graph->compares.items,
                      graph->counter_nodes};
    for (size_t i = 0; i < ARRAY_LEN(arrays); i++)
        free(arrays[i]);
    names_free(&graph->files);
    names_free(&graph->texts);
    id_map_free(&graph->entries);
    arcs_free(&graph->implications);
    free(graph);
}

struct arcs graph_flow(const struct graph *graph, bool backwards) {
    struct arc_list list = {0};
    for (uint32_t block = 0; block < graph->blocks.count; block++) {
        FOR_EACH_SUCCESSOR (next, graph, block)
            arc_list_add(&list, block, next->block);
        FOR_EACH_REFERENCE (reference, graph, block)
            if (reference->block != NO_NODE)
                arc_list_add(&list, block, reference->block);
    }
    for (size_t i = 0; backwards && i < list.count; i++)
        list.items[i] = (struct arc){list.items[i].to, list.items[i].from};
    return arcs_from_list(&list, graph->blocks.count);
}
