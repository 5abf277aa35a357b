/* The input is tried as a log of source maps, and then as the content of one map, since few
 * mutations survive zlib's checksum. Whatever graph comes of it must bear all the analyses. */
#include "sp_base/alloc.h"
#include "sp_engine/source/nearness.h"
#include "sp_report/coverage/diagnosis.h"
#include "sp_report/coverage/tally.h"

#include <zlib.h>

#define PLACED_FUNCTIONS 8

static void diagnose(const struct reach *reach, const struct hidden *hidden) {
    struct diagnosis *diagnosis = diagnosis_new(reach, hidden, &(struct operands){0},
                                                (const char *const *)reach->graph->files.items);
    for (const struct door *door = hidden->doors; door < hidden->doors + hidden->door_count;
         door++) {
        if (door_place(reach->graph, door).file >= reach->graph->files.count)
            abort();
        free(diagnosis_test(diagnosis, door));
        free(diagnosis_values(diagnosis, door));
        free(diagnosis_cure(diagnosis, door));
    }
    diagnosis_free(diagnosis);
}

static void aim_at_first_file(const struct reach *reach) {
    const struct graph *graph = reach->graph;
    struct changed_line lines[] = {{1, false}, {24, true}, {40, false}, {UINT32_MAX, false}};
    uint8_t fates[ARRAY_LEN(lines)] = {0};
    struct changed_file file = {.after = {graph->files.items[0], lines, ARRAY_LEN(lines)}};
    struct change change = {&file, 1, fates, ARRAY_LEN(fates)};
    struct hunks hunks = hunks_find(graph, &change, AFTER_CHANGE);
    struct arcs backwards = graph_flow(graph, true);
    free(nearness_of_nodes(reach, &hunks));
    free(nearness_lures(reach, &hunks, &backwards));
    hunks_record_fates(reach, &change);
    arcs_free(&backwards);
    hunks_free(&hunks);
}

static void analyse(struct bytes log) {
    struct graph *graph = graph_read(log);
    const struct edge_tally tallies[] = {{0, 3}, {2, 1}, {17, 2}, {UINT32_MAX, 1}};
    struct reach reach = reach_new(graph, tallies, ARRAY_LEN(tallies));
    struct hidden hidden = hidden_find(&reach, true);
    struct survey *survey = xcalloc(1, sizeof *survey);
    free(tally_lines(survey, &reach));
    size_t behind_doors = 0;
    for (size_t i = 0; i < hidden.count; i++)
        behind_doors += hidden.doors[i].lines;
    if (behind_doors > survey->lines - survey->lines_run)
        abort();
    diagnose(&reach, &hidden);
    if (graph->files.count)
        aim_at_first_file(&reach);
    survey_free(survey);
    hidden_free(&hidden);
    reach_free(&reach);
    graph_free(graph);
}

/* The input's last words are taken for the keys of functions that the runtime has placed. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    analyse((struct bytes){data, size});
    struct sp_source_placement placements[PLACED_FUNCTIONS] = {{0}};
    for (uint32_t i = 0; i < PLACED_FUNCTIONS; i++) {
        placements[i] = (struct sp_source_placement){SP_SOURCE_PLACEMENT_MAGIC, 16 * i, 0};
        if (size >= (i + 1) * sizeof(uint64_t))
            memcpy(&placements[i].key, data + size - (i + 1) * sizeof(uint64_t), sizeof(uint64_t));
    }
    uLongf packed_size = compressBound(size);
    struct sp_source_header header;
    uint8_t *log = xcalloc(sizeof placements + sizeof header + packed_size, 1);
    compress2(log + sizeof placements + sizeof header, &packed_size, data, size, Z_NO_COMPRESSION);
    header = (struct sp_source_header){SP_SOURCE_MAP_MAGIC, packed_size, size, 0};
    memcpy(log, placements, sizeof placements);
    memcpy(log + sizeof placements, &header, sizeof header);
    analyse((struct bytes){log, sizeof placements + sizeof header + packed_size});
    free(log);
    return 0;
}
