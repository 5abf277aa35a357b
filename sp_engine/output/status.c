#include "sp_engine/output/status.h"

#include "sp_base/alloc.h"

double per_second(uint64_t count, uint64_t ms) {
    return (double)count * 1000 / (double)MAX(ms, 1);
}

static double percent(uint32_t part, uint32_t whole) {
    return whole ? 100.0 * MIN(part, whole) / whole : 0;
}

double status_coverage(const struct status *status) {
    return percent(status->edges_found, status->target.edge_count);
}

double status_stability(const struct status *status) {
    return 100 - percent(status->unstable_edges, status->edges_found);
}

const char *status_mode(const struct exec_info *target) {
    return target->persistent ? "persistent" : target->rewinds ? "rewind" : "fork";
}

double speedometer_read(struct speedometer *meter, const struct status *status,
                        uint64_t window_ms) {
    struct speed_sample now = {status->session_ms, status->session_executions};
    if (now.ms - meter->newer.ms >= window_ms / 2) {
        meter->older = meter->newer;
        meter->newer = now;
    }
    return per_second(now.executions - meter->older.executions, now.ms - meter->older.ms);
}
