#include "sp_engine/state/feedback.h"

#include "sp_base/alloc.h"

#include <string.h>
#include <xxhash.h>

struct feedback_identity feedback_identity_of(const struct candidate *candidate,
                                              const struct catalog *catalog) {
    struct feedback_identity identity = {SP_CELL_PLANNED, candidate->kind, candidate->plan, {0}};
    for (int i = 0; i < candidate->plan.variable_count; i++)
        identity.variables[i] = catalog->variables[candidate->variables[i]].id;
    return identity;
}

struct feedback_identity feedback_identity_of_annotations(enum sp_cell_source source) {
    return (struct feedback_identity){.source = source,
                                      .kind = source == SP_CELL_MAX ? FEEDBACK_MAX : FEEDBACK_SET};
}

uint64_t feedback_id(const struct feedback_identity *identity) {
    return XXH3_64bits(identity, sizeof *identity);
}

struct candidate feedback_candidate(const struct feedback *feedback) {
    struct candidate candidate = {
        .kind = feedback->identity.kind, .plan = feedback->identity.plan, .prior = feedback->prior};
    memcpy(candidate.variables, feedback->variables, sizeof candidate.variables);
    return candidate;
}

const char *feedback_status(const struct feedback *feedback) {
    if (feedback->standing != STANDING_PLANNED)
        return feedback->standing == STANDING_MUTED ? "muted" : "stale";
    if (!feedback_has_record(feedback))
        return "untried";
    if (account_is_noisy(&feedback->account))
        return "noisy";
    return account_is_saturated(&feedback->account) ? "saturated" : "live";
}

bool feedback_has_record(const struct feedback *feedback) {
    return feedback->account.executions || pool_count(feedback->pool);
}

bool feedback_is_annotated(const struct feedback *feedback) {
    return feedback->identity.source != SP_CELL_PLANNED;
}

double feedback_belief(const struct feedback *feedback) {
    return feedback->prior * account_vigour(&feedback->account);
}

void feedback_arm(const struct feedback *feedback, const struct catalog *catalog,
                  struct executor *executor) {
    exec_set_known_cells(executor, feedback->identity.source, pool_bests(feedback->pool),
                         pool_count(feedback->pool));
    if (feedback_is_annotated(feedback))
        return;
    const struct sp_plan *plan = &feedback->identity.plan;
    size_t count = 0;
    for (uint32_t i = 0; i < plan->variable_count; i++)
        count += catalog->variables[feedback->variables[i]].site_count;
    struct sp_armed_site *sites = xcalloc(count, sizeof *sites), *next = sites;
    for (uint32_t i = 0; i < plan->variable_count; i++) {
        const struct variable *variable = &catalog->variables[feedback->variables[i]];
        for (uint32_t k = 0; k < variable->site_count; k++)
            *next++ = (struct sp_armed_site){variable->sites[k], i};
    }
    exec_set_plan(executor, plan, sites, count);
    free(sites);
}

void feedback_inherit(struct feedback *feedback, struct feedback *saved) {
    memcpy(feedback->name, saved->name, sizeof feedback->name);
    feedback->prior = saved->prior;
    feedback->account = saved->account;
    pool_free(feedback->pool);
    feedback->pool = saved->pool;
    feedback->unverified = saved->pool != NULL;
    saved->pool = NULL;
}
