/* The bytes are a target's conditions. Whatever they say, a pairing comes only from a condition
 * whose edge was hit, and names the entries that store and test. */
#include "sp_engine/state/conditions.h"
#include "sp_base/alloc.h"

#include <string.h>

enum { SCION, STOCK };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct coverage *coverage;
    coverage = coverage ? coverage : coverage_new();
    struct site site = {.variable = 0};
    struct catalog catalog = {.variable_count = 1, .sites = &site, .site_count = 1};
    struct conditions *conditions = conditions_new(&catalog, coverage);
    struct sp_condition condition = {0};
    for (size_t at = 0; at + sizeof condition <= size; at += sizeof condition) {
        memcpy(&condition, data + at, sizeof condition);
        conditions_add(conditions, &condition, 0);
    }

    struct rng rng = {size};
    struct sp_trace_event events[] = {{0, 0, (int64_t)condition.low},
                                      {condition.first_edge, 0, -1}};
    uint32_t hit = sp_hit((condition.first_edge + condition.counters[0][0]) % SP_COUNTER_LIMIT, 1);
    struct survey_run stores = {events, ARRAY_LEN(events), NULL, 0}, tests = {NULL, 0, &hit, 1};
    conditions_survey(conditions, SCION, stores, &rng);
    conditions_survey(conditions, STOCK, tests, &rng);
    struct pairing pairing;
    if (conditions_next(conditions, (bool[]){true}, &rng, &pairing) &&
        (pairing.scion != SCION || pairing.stock != STOCK ||
         !pairing_is_stored(conditions, pairing.number, stores) ||
         !pairing_is_reached(conditions, pairing.number, tests)))
        abort();
    conditions_free(conditions);
    return 0;
}
