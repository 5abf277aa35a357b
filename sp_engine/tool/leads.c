#include "sp_engine/tool/leads.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/store/checkpoint.h"

#define POOL_BYTE_LIMIT (64U << 20)

struct ranking {
    const struct tables *tables;
    struct feedback *feedbacks; /* Without their pools. */
    size_t count, capacity, tried;
};

static void read_all(const struct names *checkpoints, const struct checkpoint_reader *reader) {
    struct checkpoint_head *head = xcalloc(1, sizeof *head);
    for (size_t i = 0; i < checkpoints->count; i++) {
        const char *problem = checkpoint_read(checkpoints->items[i], head, reader);
        if (problem)
            die("Cannot use the checkpoint '%s': %s.\n"
                "  Resume its campaign to have it written anew.",
                checkpoints->items[i], problem);
    }
    free(head);
}

static void take_account(void *context, struct feedback *feedback) {
    struct ranking *ranking = context;
    const struct account *account = &feedback->account;
    if (!feedback->pool || feedback->identity.source == SP_CELL_MAX)
        return;
    ranking->tried++;
    bool paid = account->edges_paid || account->crashes_paid;
    if (account_is_noisy(account) && !paid && !feedback_is_annotated(feedback))
        return;
    for (int i = 0; i < feedback->identity.plan.variable_count; i++) {
        feedback->variables[i] = tables_find(ranking->tables, feedback->identity.variables[i]);
        if (feedback->variables[i] == NO_VARIABLE)
            return;
    }
    ranking->feedbacks =
        grow(ranking->feedbacks, &ranking->capacity, ranking->count + 1, sizeof *feedback);
    ranking->feedbacks[ranking->count] = *feedback;
    ranking->feedbacks[ranking->count++].pool = NULL;
}

static int by_id(const void *left, const void *right) {
    return ORDER(((const struct feedback *)left)->id, ((const struct feedback *)right)->id);
}

static int most_time_first(const void *left, const void *right) {
    const struct feedback *a = left, *b = right;
    int order = ORDER(b->account.spent_ns, a->account.spent_ns);
    return order ? order : by_id(left, right);
}

static void sum_over_instances(struct ranking *ranking) {
    struct feedback *all = ranking->feedbacks;
    qsort(all, ranking->count, sizeof *all, by_id);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->count; i++) {
        if (kept && all[kept - 1].id == all[i].id)
            all[kept - 1].account.spent_ns += all[i].account.spent_ns;
        else
            all[kept++] = all[i];
    }
    ranking->count = kept;
}

/* Cells that share an input are offered together, so that it is copied once. */
static void merge_pool(struct pool *into, const struct pool *from, enum sp_cell_source source) {
    uint32_t count = pool_count(from), *order = pool_order_by_input(from);
    struct sp_cell *cells = xcalloc(count + 1, sizeof *cells);
    for (uint32_t i = 0, first = 0; i < count; i++) {
        const struct sp_cell_best *best = &pool_bests(from)[order[i]];
        cells[i] = (struct sp_cell){.key = best->key, .source = source, .value = best->value};
        struct bytes input = pool_cell(from, order[i])->input;
        if (i + 1 < count && pool_cell(from, order[i + 1])->input.data == input.data)
            continue;
        pool_offer(into, source, cells + first, i + 1 - first, input, (struct lineage){0});
        first = i + 1;
    }
    free(cells);
    free(order);
}

static void take_pool(void *context, struct feedback *feedback) {
    struct leads *leads = context;
    struct pool **ours = feedback->identity.source == SP_CELL_MAX ? &leads->maxima : NULL;
    for (size_t i = 0; i < leads->count; i++)
        if (leads->feedbacks[i].id == feedback->id)
            ours = &leads->feedbacks[i].pool;
    if (!ours || !feedback->pool)
        return;
    if (!*ours)
        *ours = pool_new(POOL_BYTE_LIMIT);
    merge_pool(*ours, feedback->pool, feedback->identity.source);
}

/* The files are read twice, so that only the pools that are wanted stay in memory. */
void leads_read(struct leads *leads, const struct names *checkpoints, const struct tables *tables) {
    struct ranking ranking = {.tables = tables};
    ranking.feedbacks = grow(NULL, &ranking.capacity, 1, sizeof *ranking.feedbacks);
    read_all(checkpoints,
             &(struct checkpoint_reader){POOL_BYTE_LIMIT, take_account, &ranking, NULL});
    sum_over_instances(&ranking);
    qsort(ranking.feedbacks, ranking.count, sizeof *ranking.feedbacks, most_time_first);
    *leads = (struct leads){.count = MIN(ranking.count, LEAD_LIMIT), .tried = ranking.tried};
    memcpy(leads->feedbacks, ranking.feedbacks, leads->count * sizeof *ranking.feedbacks);
    free(ranking.feedbacks);
    read_all(checkpoints, &(struct checkpoint_reader){POOL_BYTE_LIMIT, take_pool, leads, NULL});
}

void leads_free(struct leads *leads) {
    for (size_t i = 0; i < leads->count; i++)
        pool_free(leads->feedbacks[i].pool);
    pool_free(leads->maxima);
}
