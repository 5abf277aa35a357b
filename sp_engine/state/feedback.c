#include "sp_engine/state/feedback.h"

#include "sp_base/alloc.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#define LIKELY_PRIOR 0.25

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

void feedback_name(struct feedback *feedback, const struct catalog *catalog) {
    const struct sp_plan *plan = &feedback->identity.plan;
    const char *names[SP_CELL_DIMENSIONS] = {"", "", ""};
    for (int i = 0; i < plan->variable_count; i++)
        names[i] = catalog->variables[feedback->variables[i]].name;
    char depth[16] = "";
    if (plan->depth)
        snprintf(depth, sizeof depth, "%u", plan->depth);
    const char *kind = feedback_kind_name(feedback->identity.kind);
    bool is_minimum = plan->minimise && feedback->identity.kind == FEEDBACK_MAX;
    snprintf(feedback->name, sizeof feedback->name, "%s%s(%s%s%s%s%s%s)", is_minimum ? "min" : kind,
             depth, plan->minimise && !is_minimum ? "-" : "", names[0], *names[1] ? ", " : "",
             names[1], *names[2] ? ", " : "", names[2]);
}

const char *feedback_status(const struct feedback *feedback) {
    if (feedback->standing != STANDING_PLANNED)
        return feedback->standing == STANDING_MUTED ? "muted" : "stale";
    if (!feedback->pool)
        return feedback->retirements ? "noisy" : "untried";
    return account_is_saturated(&feedback->account, pool_count(feedback->pool)) ? "saturated"
                                                                                : "live";
}

bool feedback_has_record(const struct feedback *feedback) {
    return feedback->account.executions || pool_count(feedback->pool);
}

bool feedback_is_annotated(const struct feedback *feedback) {
    return feedback->identity.source != SP_CELL_PLANNED;
}

bool feedback_maximises(const struct feedback *feedback) {
    return feedback->identity.kind == FEEDBACK_MAX || feedback->identity.kind == FEEDBACK_RVMF;
}

double feedback_weight(const struct feedback *feedback) {
    /* Few candidates have both a command and its status, so a likely one stands out. */
    bool vetted =
        feedback->identity.plan.kind == SP_PLAN_ACCEPTED && feedback->prior > LIKELY_PRIOR;
    double weight = merit(&feedback->account, feedback->prior, pool_count(feedback->pool), vetted);
    weight *= vetted ? pow(feedback->prior / LIKELY_PRIOR, 2) : 1;
    weight *= pow(1.0 / 16, MIN(feedback->retirements, 8));
    return feedback->elsewhere ? weight / 16 : weight;
}

size_t feedback_bytes(const struct feedback *feedback) {
    return pool_bytes(feedback->pool) +
           (feedback->tail ? tail_bytes() + sizeof *feedback->ways : 0);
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
    feedback->retirements = saved->retirements;
    pool_free(feedback->pool);
    feedback->pool = saved->pool;
    feedback->unverified = saved->pool != NULL;
    saved->pool = NULL;
}

void feedback_retire(struct feedback *feedback) {
    pool_free(feedback->pool);
    tail_free(feedback->tail);
    free(feedback->ways);
    feedback->ways = NULL;
    feedback->pool = NULL;
    feedback->tail = NULL;
    feedback->unverified = false;
    feedback->queue_seen = 0;
    feedback->account.generation = 0;
    feedback->retirements++;
}
