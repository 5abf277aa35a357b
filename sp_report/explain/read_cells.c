/* Pools are digested one at a time, so memory does not grow with the instances. */
#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>

#define POOL_BYTE_LIMIT (1U << 30)

static void map_cells(struct links *map, const struct pool *pool) {
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        links_add(map, (struct link){cell->at[0], cell->at[1], .input_size = cell->input.size});
    }
    links_merge(map);
}

/* `links` may be NULL. */
static void digest_history(struct findings *findings, struct found_variable *variable,
                           const struct pool *pool, struct links *links) {
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        sight_value(findings, variable, cell->at[0], cell->input, links == &variable->successions);
        bool is_start = !cell->at[2];
        if (links && (is_start || cell->at[0] != cell->at[1]))
            links_add(links, (struct link){is_start ? 0 : cell->at[1], cell->at[0],
                                           cell->input.size, .is_start = is_start});
    }
    if (links)
        links_merge(links);
}

/* Where the order of the values in this history belongs, if anywhere. A history runs through all
 * objects and all calls, so it shows true transitions only where there is one. */
static struct links *links_for(struct found_variable *variable,
                               const struct found_feedback *feedback) {
    if (feedback->plan.kind == SP_PLAN_ACCEPTED)
        return variable->acceptance == feedback ? &variable->successions : NULL;
    bool is_traced = variable->objects > 0;
    return !is_traced || (variable->objects == 1 && !variable->is_local) ? &variable->transitions
                                                                         : NULL;
}

/* A variable that has not been stored yet reads as 0. So 0 proves nothing, unless only a store to
 * that variable can have made the cell. */
static void digest_values(struct findings *findings, const struct found_feedback *feedback,
                          const struct pool *pool) {
    bool zero_counts = feedback->plan.variable_count == 1 && feedback->plan.kind != SP_PLAN_EDGES;
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        for (int k = 0; k < feedback->plan.variable_count; k++)
            if (feedback->variables[k] && (cell->at[k] || zero_counts))
                sight_value(findings, feedback->variables[k], cell->at[k], cell->input, false);
    }
}

static void digest(void *context, struct feedback *saved) {
    struct findings *findings = context;
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, saved->id);
    struct found_feedback *feedback = register_find(&findings->feedbacks, id);
    if (!feedback || feedback_is_annotated(saved))
        return;
    feedback->plan = saved->identity.plan;
    if (!feedback->plan.depth)
        digest_values(findings, feedback, saved->pool);
    else if (feedback->variables[0] &&
             (feedback->plan.variable_count == 1 || feedback->plan.kind == SP_PLAN_ACCEPTED))
        digest_history(findings, feedback->variables[0], saved->pool,
                       links_for(feedback->variables[0], feedback));
    if (feedback->is_mapped)
        map_cells(&feedback->map, saved->pool);
}

const char *read_checkpoint(struct findings *findings, const char *path) {
    struct checkpoint_head head;
    const struct checkpoint_reader reader = {
        .pool_byte_limit = POOL_BYTE_LIMIT, .take = digest, .context = findings};
    return checkpoint_read(path, &head, &reader);
}
