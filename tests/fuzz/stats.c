/* Any fuzzer_stats gives totals that can be carried on from. */
#include "sp_engine/output/stats.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct totals totals;
    stats_parse((struct bytes){data, size}, &totals);
    if (totals.executions_at_crash > totals.executions || totals.run_ms > INT64_MAX)
        abort();
    return 0;
}
