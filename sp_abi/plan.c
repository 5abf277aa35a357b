/* Every index is reduced before use: the watch lies in memory that threads of
 * the target share and that a faulty target may overwrite. */
#include "sp_abi/plan.h"

static uint64_t chain(uint64_t hash, int64_t value) {
    return (hash ^ hash >> 29 ^ (uint64_t)value) * 0x9e3779b97f4a7c15U + 1;
}

/* Objects are numbered as the run meets them, since addresses differ between
 * runs. Late ones take turns in the last place. */
static uint32_t object_number(struct sp_watch *watch, const void *address) {
    uint32_t known =
        watch->object_count < SP_WATCH_OBJECTS ? watch->object_count : SP_WATCH_OBJECTS;
    for (uint32_t i = 0; i < known; i++)
        if (watch->objects[i].address == address)
            return i;
    uint32_t number = known < SP_WATCH_OBJECTS ? known : SP_WATCH_OBJECTS - 1;
    watch->object_count = number + 1;
    watch->objects[number] = (struct sp_watched_object){.address = address};
    return number;
}

static uint64_t ordered(const struct sp_plan *plan, int64_t value) {
    uint64_t order = (uint64_t)value ^ (uint64_t)(plan->is_signed != 0) << 63;
    return plan->minimise ? ~order : order;
}

static bool tuple_cell(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                       int64_t value, const void *address, struct sp_cell *cell) {
    /* Most stores change nothing, and would give the last cell again. */
    if (watch->history_size && watch->values[variable] == value &&
        !(plan->object_mask >> variable & 1))
        return false;
    uint64_t hash = 0;
    watch->values[variable] = value;
    if (plan->object_mask >> variable & 1) {
        uint32_t number = object_number(watch, address);
        int64_t *own = watch->objects[number].values;
        own[variable] = value;
        for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
            if (plan->object_mask >> i & 1)
                watch->values[i] = own[i];
        hash = plan->key_objects ? chain(0, number) : 0;
    }
    bool extreme = plan->kind == SP_PLAN_EXTREME;
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++) {
        cell->at[i] = watch->values[i];
        if (i >= extreme)
            hash = chain(hash, watch->values[i] >> (plan->shift[i] & 63));
    }
    cell->source = SP_CELL_PLANNED;
    cell->key = sp_cell_key(sp_mix(hash));
    cell->value = extreme ? ordered(plan, watch->values[0]) : 1;
    /* A variable that has not been stored yet has no value to rank. */
    watch->history_size = !extreme || watch->steps.count;
    return watch->history_size;
}

static bool history_cell(struct sp_watch *watch, const struct sp_plan *plan, int64_t value,
                         struct sp_cell *cell) {
    uint32_t size = watch->history_size;
    int64_t before = size ? watch->history[(size - 1) % SP_HISTORY_LIMIT] : value;
    if (size && plan->collapse_repeats && before == value)
        return false;
    watch->history[size % SP_HISTORY_LIMIT] = value;
    watch->history_size = ++size;
    uint64_t hash = 0;
    for (uint32_t age = 1; age <= plan->depth && age <= size; age++)
        hash = chain(hash, watch->history[(size - age) % SP_HISTORY_LIMIT]);
    *cell = (struct sp_cell){
        .key = sp_cell_key(sp_mix(hash)), .value = 1, .at = {value, before, size > 1}};
    return true;
}

bool sp_watch_finish(struct sp_watch *watch, const struct sp_plan *plan, struct sp_cell *cell) {
    if (plan->kind != SP_PLAN_ACCEPTED || !watch->steps.count || !watch->values[2] ||
        watch->values[1] != plan->accepted)
        return false;
    if (watch->steps.count <= 64)
        watch->steps.accepted |= (uint64_t)1 << (watch->steps.count - 1);
    return history_cell(watch, plan, watch->values[0], cell);
}

/* values[2] tells whether the outcome was stored since the step began. */
static bool accepted_cell(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                          int64_t value, struct sp_cell *cell) {
    bool found = variable == 0 && sp_watch_finish(watch, plan, cell);
    watch->values[variable != 0] = value;
    watch->values[2] = variable != 0;
    watch->steps.count += variable == 0;
    return found;
}

bool sp_watch_store(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                    int64_t value, const void *object, struct sp_cell *cell) {
    if (variable >= SP_CELL_DIMENSIONS)
        return false;
    if (variable == 0)
        watch->steps.last = value;
    if (plan->kind == SP_PLAN_ACCEPTED)
        return accepted_cell(watch, plan, variable, value, cell);
    watch->steps.count += variable == 0;
    if (plan->kind == SP_PLAN_HISTORY)
        return history_cell(watch, plan, value, cell);
    return tuple_cell(watch, plan, variable, value, object, cell);
}
