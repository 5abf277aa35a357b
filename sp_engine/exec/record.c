#include "sp_engine/exec/record.h"

#include <string.h>

static size_t keep_sound_events(struct sp_trace_event *events, size_t count, uint32_t site_count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (events[i].site < site_count)
            events[kept++] = events[i];
    return kept;
}

static size_t keep_sound_compares(struct sp_compare *compares, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (sp_compare_is_sound(&compares[i]))
            compares[kept++] = compares[i];
    return kept;
}

static size_t keep_sound_cells(struct sp_cell *cells, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (cells[i].key && cells[i].source < SP_CELL_SOURCES &&
            (cells[i].source != SP_CELL_MAX || cells[i].key <= SP_MAX_SLOTS))
            cells[kept++] = cells[i];
    return kept;
}

/* Also drops what a target wrote between its last edge and the end of that group. */
static size_t keep_sound_hits(uint32_t *hits, size_t count, uint32_t edge_count) {
    size_t kept = 0;
    for (uint32_t i = 0, least = 0; i < count; i++) {
        uint32_t index = sp_hit_index(hits[i]);
        bool exists = index < edge_count || (index >= SP_STATE_BASE && index < SP_COUNTER_LIMIT);
        if (exists && index >= least && sp_hit_count(hits[i])) {
            hits[kept++] = hits[i];
            least = index + 1;
        }
    }
    return kept;
}

size_t record_read(uint8_t *data, size_t size, const struct record_bounds *bounds,
                   struct sp_record *head, struct exec_result *result) {
    if (size < sizeof *head)
        return 0;
    memcpy(head, data, sizeof *head);
    if (sp_record_size(head) > size || head->ending > SP_KILLED ||
        head->mutant_size > bounds->mutant_limit)
        return 0;
    struct sp_trace_event *events = (struct sp_trace_event *)(data + sizeof *head);
    struct sp_compare *compares = (struct sp_compare *)(events + head->event_count);
    struct sp_cell *cells = (struct sp_cell *)(compares + head->compare_count);
    uint32_t *hits = (uint32_t *)(cells + head->cell_count);
    *result = (struct exec_result){
        .input = {(const uint8_t *)(hits + head->hit_count), head->mutant_size},
        .rejected = head->rejected != 0,
        .at_exit = head->at_exit != 0,
        .rewound = head->footing != SP_FRESH,
        .in_parts = head->footing > SP_REWOUND,
        .forgiven = head->forgiven != 0,
        .has_news = head->has_news != 0,
        .new_pattern = head->new_pattern != 0,
        .death_site = head->death_site,
        .run_ns = head->run_ns,
        .steps = head->steps,
        .events = events,
        .event_count = keep_sound_events(events, head->event_count, bounds->site_count),
        .compares = compares,
        .compare_count = keep_sound_compares(compares, head->compare_count),
        .cells = cells,
        .cell_count = keep_sound_cells(cells, head->cell_count),
        .hits = hits,
        .hit_count = keep_sound_hits(hits, head->hit_count, bounds->edge_count),
    };
    return sp_record_size(head);
}
