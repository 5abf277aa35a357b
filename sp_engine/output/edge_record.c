#include "sp_engine/output/edge_record.h"

void edge_record_update(struct edge_record *record, uint32_t edges, uint32_t edge_count,
                        uint64_t run_ms) {
    /* The edges of a rebuilt target cannot be compared with the record. */
    if (!record->is_watched && record->edge_count != edge_count) {
        record->edges = edges;
    } else if (edges > record->edges) {
        record->edges = edges;
        record->set_ms = run_ms;
    }
    record->edge_count = edge_count;
    record->is_watched = true;
}
