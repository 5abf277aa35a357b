/* Every index is reduced before use: the watch lies in memory that threads of
 * the target share and that a faulty target may overwrite. */
#include "sp_abi/plan.h"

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

/* Brings in the object's own values of the other fields. Returns its part of the key. */
static uint64_t follow_object(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                              const void *address) {
    uint32_t number = object_number(watch, address);
    int64_t *own = watch->objects[number].values;
    own[variable] = watch->values[variable];
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        if (plan->object_mask >> i & 1)
            watch->values[i] = own[i];
    return plan->key_objects ? number : 0;
}

/* Volatile keeps the compiler from loading two values at once, which would stall on the
 * narrower store that has just been made. */
static uint64_t key_part(const struct sp_watch *watch, const struct sp_plan *plan, int variable,
                         struct sp_cell *cell) {
    static const uint64_t spread[] = {0x9e3779b97f4a7c15U, 0xc2b2ae3d27d4eb4fU,
                                      0xd6e8feb86659fd93U};
    int64_t value = cell->at[variable] = *(const volatile int64_t *)&watch->values[variable];
    return (uint64_t)(value >> (plan->shift[variable] & 63)) * spread[variable];
}

static bool tuple_cell(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                       int64_t value, const void *address, struct sp_cell *cell) {
    bool per_object = plan->object_mask >> variable & 1;
    /* Many stores change nothing, and would give the last cell again. */
    if (watch->history_size && watch->values[variable] == value && !per_object)
        return false;
    watch->values[variable] = value;
    if (per_object)
        watch->hash = follow_object(watch, plan, variable, address);
    bool extreme = plan->kind == SP_PLAN_EXTREME;
    uint64_t first = key_part(watch, plan, 0, cell);
    cell->key =
        sp_cell_key(sp_mix(watch->hash + (extreme ? 0 : first) + key_part(watch, plan, 1, cell) +
                           key_part(watch, plan, 2, cell)));
    cell->source = SP_CELL_PLANNED;
    cell->value = extreme ? ordered(plan, cell->at[0]) : 1;
    /* A variable that has not been stored yet has no value to rank. */
    watch->history_size = !extreme || watch->steps.count;
    return watch->history_size;
}

/* A value's part in the hash of a history, once it is `age` steps old. */
static uint64_t aged(int64_t value, uint32_t age) {
    uint64_t part = sp_mix((uint64_t)value + 1);
    return part << (age & 63) | part >> (-age & 63);
}

static bool history_cell(struct sp_watch *watch, const struct sp_plan *plan, int64_t value,
                         struct sp_cell *cell) {
    uint32_t size = watch->history_size;
    int64_t before = size ? watch->history[(size - 1) % SP_HISTORY_LIMIT] : value;
    if (size && plan->collapse_repeats && before == value)
        return false;
    /* The hash rolls, so that a deep history costs no more than a shallow one. */
    watch->hash = (watch->hash << 1 | watch->hash >> 63) ^ aged(value, 0);
    if (size >= plan->depth)
        watch->hash ^= aged(watch->history[(size - plan->depth) % SP_HISTORY_LIMIT], plan->depth);
    watch->history[size % SP_HISTORY_LIMIT] = value;
    watch->history_size = size + 1;
    *cell = (struct sp_cell){
        .key = sp_cell_key(sp_mix(watch->hash)), .value = 1, .at = {value, before, size > 0}};
    return true;
}

static bool state_cell(struct sp_watch *watch, const struct sp_plan *plan, struct sp_cell *cell) {
    uint64_t state = 0;
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        state += key_part(watch, plan, i, cell);
    cell->key = sp_cell_key(sp_mix(state));
    cell->source = SP_CELL_PLANNED;
    cell->value = 1;
    return watch->history_size++ < SP_STATE_CHANGE_LIMIT;
}

static bool leave_state(struct sp_watch *watch, const struct sp_plan *plan, uint32_t variable,
                        int64_t value, const void *address, struct sp_cell *cell) {
    bool per_object = plan->object_mask >> variable & 1;
    bool left = (watch->values[variable] != value || per_object) && state_cell(watch, plan, cell);
    watch->values[variable] = value;
    if (per_object)
        follow_object(watch, plan, variable, address);
    return left;
}

bool sp_watch_finish(struct sp_watch *watch, const struct sp_plan *plan, struct sp_cell *cell) {
    if (plan->kind == SP_PLAN_EDGES)
        return state_cell(watch, plan, cell);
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
        return history_cell(watch, plan, (int64_t)((uint64_t)value + ((uint64_t)variable << 32)),
                            cell);
    if (plan->kind == SP_PLAN_EDGES)
        return leave_state(watch, plan, variable, value, object, cell);
    return tuple_cell(watch, plan, variable, value, object, cell);
}
