/* The bytes are a target's guards. Whatever they say, a quest comes only from a guard whose edge
 * was hit, and names the entries that store and test. */
#include "sp_base/alloc.h"
#include "sp_engine/feedback/quests.h"

#include <string.h>

enum { SCION, STOCK };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct coverage *coverage;
    coverage = coverage ? coverage : coverage_new();
    struct site site = {.variable = 0};
    struct catalog catalog = {.variable_count = 1, .sites = &site, .site_count = 1};
    struct quests *quests = quests_new(&catalog, coverage);
    struct sp_guard guard = {0};
    for (size_t at = 0; at + sizeof guard <= size; at += sizeof guard) {
        memcpy(&guard, data + at, sizeof guard);
        quests_add_guard(quests, &guard, 0);
    }

    struct rng rng = {size};
    struct sp_trace_event events[] = {{0, 0, (int64_t)guard.low}, {guard.first_edge, 0, -1}};
    uint32_t hit = sp_hit((guard.first_edge + guard.counters[0][0]) % SP_COUNTER_LIMIT, 1);
    struct survey_run stores = {events, ARRAY_LEN(events), NULL, 0}, tests = {NULL, 0, &hit, 1};
    quests_survey(quests, SCION, stores, &rng);
    quests_survey(quests, STOCK, tests, &rng);
    struct quest quest;
    if (quests_next(quests, (bool[]){true}, &rng, &quest) &&
        (quest.scion != SCION || quest.stock != STOCK ||
         !quest_is_stored(quests, quest.number, stores) ||
         !quest_is_reached(quests, quest.number, tests)))
        abort();
    quests_free(quests);
    return 0;
}
