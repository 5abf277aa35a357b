/* Pools are digested one at a time, so memory does not grow with the instances. */
#include "sp_report/explain/readers.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/checkpoint.h"

#include <inttypes.h>
#include <stdio.h>

#define LINK_LIMIT 65536
#define POOL_BYTE_LIMIT (1U << 30)

static int by_values_then_size(const void *left, const void *right) {
    const struct link *a = left, *b = right;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    if (a->second != b->second)
        return a->second < b->second ? -1 : 1;
    return (a->input_size > b->input_size) - (a->input_size < b->input_size);
}

static void add_link(struct links *links, struct link link) {
    if (links->count == LINK_LIMIT)
        return;
    links->items = grow(links->items, &links->capacity, links->count + 1, sizeof link);
    links->items[links->count++] = link;
}

/* Keeps each pair of values once, with its shortest input. */
static void merge_links(struct links *links) {
    if (!links->count)
        return;
    qsort(links->items, links->count, sizeof *links->items, by_values_then_size);
    struct link *last = links->items;
    for (size_t i = 1; i < links->count; i++)
        if (links->items[i].first != last->first || links->items[i].second != last->second)
            *++last = links->items[i];
    links->count = (size_t)(last - links->items) + 1;
}

static void map_cells(struct links *map, const struct pool *pool) {
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        add_link(map, (struct link){cell->at[0], cell->at[1], cell->input.size});
    }
    merge_links(map);
}

static void digest_history(struct findings *findings, struct found_variable *variable,
                           const struct pool *pool) {
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        sight_value(findings, variable, cell->at[0], cell->input);
        if (cell->at[2])
            add_link(&variable->transitions,
                     (struct link){cell->at[1], cell->at[0], cell->input.size});
    }
    merge_links(&variable->transitions);
}

/* Beside others, a variable that has not been stored yet reads as 0, which proves nothing. */
static void digest_values(struct findings *findings, const struct found_feedback *feedback,
                          const struct pool *pool) {
    for (uint32_t i = 0; i < pool_count(pool); i++) {
        const struct pool_cell *cell = pool_cell(pool, i);
        for (int k = 0; k < feedback->plan.variable_count; k++)
            if (feedback->variables[k] && (cell->at[k] || feedback->plan.variable_count == 1))
                sight_value(findings, feedback->variables[k], cell->at[k], cell->input);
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
        digest_history(findings, feedback->variables[0], saved->pool);
    if (feedback->is_mapped)
        map_cells(&feedback->map, saved->pool);
}

const char *read_checkpoint(struct findings *findings, const char *path) {
    struct checkpoint_head head;
    const struct checkpoint_reader reader = {
        .pool_byte_limit = POOL_BYTE_LIMIT, .take = digest, .context = findings};
    return checkpoint_read(path, &head, &reader);
}
