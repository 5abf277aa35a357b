/* edge_record.h: the most edges that a campaign has had, and when it last got more. Edges that a
 * resumed run only finds again, in its queue or by mutation, stay below the record. Pure. */
#ifndef SP_ENGINE_OUTPUT_EDGE_RECORD_H
#define SP_ENGINE_OUTPUT_EDGE_RECORD_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros for a new campaign. */
struct edge_record {
    uint64_t edges;
    uint64_t edge_count; /* The target's at the time, which tells builds apart. */
    uint64_t set_ms;     /* Of the campaign's time; 0 if nothing has added to its first seeds. */
    bool is_watched;     /* This process has given it a reading. */
};

/* Takes a reading. A process gives its first when its seeds have run. */
void edge_record_update(struct edge_record *record, uint32_t edges, uint32_t edge_count,
                        uint64_t run_ms);

#endif
