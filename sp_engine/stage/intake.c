#include "sp_engine/stage/intake.h"

#include "sp_base/alloc.h"

/* One repeat shows most unstable edges; more are run only where they cost little. */
#define CHEAP_RUN_NS (50 * 1000)
#define EXTRA_REPEATS 2

struct find {
    struct bytes input; /* No data for a gap. */
    struct measurement measurement;
    struct origin origin;
    enum exec_outcome outcome;
    uint32_t depth;
    bool saved, calibrate;
};

struct intake {
    struct executor *executor;
    struct clock *clock;
    struct coverage *coverage;
    struct queue *queue;
    struct ledger *ledger;
    struct custom *custom;
    struct find *finds, *current;
    size_t count, capacity;
    uint64_t spent_ns;
    uint8_t classes[SP_COUNTER_LIMIT]; /* All zero between comparisons. */
};

struct intake *intake_new(struct executor *executor, struct clock *clock, struct coverage *coverage,
                          struct queue *queue, struct ledger *ledger, struct custom *custom) {
    struct intake *intake = xcalloc(1, sizeof *intake);
    intake->executor = executor;
    intake->clock = clock;
    intake->coverage = coverage;
    intake->queue = queue;
    intake->ledger = ledger;
    intake->custom = custom;
    return intake;
}

void intake_free(struct intake *intake) {
    if (intake)
        free(intake->finds);
    free(intake);
}

static void push(struct intake *intake, const struct find *find) {
    intake->finds = grow(intake->finds, &intake->capacity, intake->count + 1, sizeof *find);
    intake->finds[intake->count++] = *find;
}

void intake_hold(struct intake *intake, const struct exec_result *run, const struct origin *origin,
                 uint32_t depth, bool calibrate) {
    push(intake, &(struct find){
                     .input = {xmemdup(run->input.data, run->input.size), run->input.size},
                     .measurement = {.hits = xmemdup(run->hits, run->hit_count * sizeof(uint32_t)),
                                     .hit_count = run->hit_count,
                                     .cost_ns = run->run_ns,
                                     .new_edge = origin && origin->new_edge},
                     .origin = origin ? *origin : (struct origin){0},
                     .outcome = run->outcome,
                     .depth = depth,
                     .saved = !origin,
                     .calibrate = calibrate,
                 });
}

void intake_hold_gap(struct intake *intake) {
    push(intake, &(struct find){0});
}

static void toggle_classes(struct intake *intake, const uint32_t *hits, size_t count) {
    for (size_t i = 0; i < count; i++)
        intake->classes[sp_hit_index(hits[i])] ^= sp_count_class(sp_hit_count(hits[i]));
}

static void mute_differences(struct intake *intake, const uint32_t *hits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t index = sp_hit_index(hits[i]);
        if (!intake->classes[index])
            continue;
        intake->classes[index] = 0;
        intake->current->measurement.unstable = true;
        if (coverage_mark_unstable(intake->coverage, index))
            exec_set_seen(intake->executor, index, UINT8_MAX);
    }
}

static bool compare_repeat(void *context, const struct exec_result *repeat) {
    struct intake *intake = context;
    struct measurement *first = &intake->current->measurement;
    if (repeat->outcome != intake->current->outcome) {
        first->cost_ns = MAX(first->cost_ns, repeat->run_ns);
        return false;
    }
    if (!first->cost_ns || repeat->run_ns < first->cost_ns)
        first->cost_ns = repeat->run_ns;
    toggle_classes(intake, first->hits, first->hit_count);
    toggle_classes(intake, repeat->hits, repeat->hit_count);
    mute_differences(intake, first->hits, first->hit_count);
    mute_differences(intake, repeat->hits, repeat->hit_count);
    return true;
}

static void repeat(struct intake *intake, struct find *find, int times) {
    intake->current = find;
    struct bytes input = find->input;
    if (intake->custom->keeps_originals)
        input = custom_post_process(intake->custom, input);
    while (input.size && times-- > 0 && exec_add(intake->executor, input))
        continue;
    size_t runs = exec_run(intake->executor, EXEC_REPORT_ALL, compare_repeat, intake);
    clock_count(intake->clock, runs, runs * find->input.size);
}

static void admit(struct intake *intake, struct find *find) {
    struct measurement *measurement = &find->measurement;
    /* Saved first, so that a kill during calibration does not lose it. */
    if (!find->saved)
        ledger_save(intake->ledger, SHELF_QUEUE, find->input, &find->origin, 0);
    if (find->calibrate) {
        repeat(intake, find, 1);
        if (intake->clock->counting || measurement->cost_ns < CHEAP_RUN_NS)
            repeat(intake, find, EXTRA_REPEATS);
    }
    ledger_note_duration(intake->ledger, measurement->cost_ns);
    if (intake->clock->counting)
        measurement->cost_ns = clock_price(1, find->input.size);
    uint32_t parent = find->saved || find->origin.peer ? NO_PARENT : find->origin.parent;
    queue_add(intake->queue, find->input, parent, find->depth, measurement);
}

void intake_settle(struct intake *intake) {
    if (!intake->count)
        return;
    uint64_t start_ns = clock_now(intake->clock);
    for (struct find *find = intake->finds; find < intake->finds + intake->count; find++) {
        if (find->input.data)
            admit(intake, find);
        else
            queue_skip(intake->queue);
        free((void *)find->input.data);
        free((void *)find->measurement.hits);
    }
    intake->count = 0;
    intake->spent_ns += clock_now(intake->clock) - start_ns;
}

uint64_t intake_spent_ns(const struct intake *intake) {
    return intake->spent_ns;
}
