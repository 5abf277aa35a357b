#include "sp_engine/evaluate/calibration.h"

#include "sp_base/alloc.h"
#include "sp_engine/evaluate/audit.h"

/* One repeat shows most unstable edges; more are run only where they cost little. */
#define CHEAP_RUN_NS (50 * 1000)
#define EXTRA_REPEATS 2

struct find {
    struct bytes input;
    struct measurement measurement;
    struct origin origin;
    enum exec_outcome outcome;
    int exit_code;
    bool rewound, in_parts;
    uint32_t id, depth; /* It has its id once it is saved. */
    bool saved, calibrate;
    bool outcome_varies; /* A repeat did not end as the first run did. */
};

struct calibration {
    struct executor *executor;
    struct clock *clock;
    struct coverage *coverage;
    struct queue *queue;
    struct ledger *ledger;
    struct custom *custom;
    struct audit *audit;
    calibration_fault_handler *on_fault;
    void *fault_context;
    struct find *finds, *current;
    struct exec_result dissent; /* A rewound repeat that differed. It owns its hits, if any. */
    size_t count, capacity;
    uint64_t spent_ns;
    uint8_t classes[SP_COUNTER_LIMIT]; /* All zero between comparisons. */
};

static bool hear_fault_in_audit(void *context, const struct exec_result *run);

struct calibration *calibration_new(struct executor *executor, struct clock *clock,
                                    struct coverage *coverage, struct queue *queue,
                                    struct ledger *ledger, struct custom *custom) {
    struct calibration *calibration = xcalloc(1, sizeof *calibration);
    calibration->executor = executor;
    calibration->clock = clock;
    calibration->coverage = coverage;
    calibration->queue = queue;
    calibration->ledger = ledger;
    calibration->custom = custom;
    calibration->audit = audit_new(executor, clock, coverage, hear_fault_in_audit, calibration);
    return calibration;
}

void calibration_free(struct calibration *calibration) {
    if (!calibration)
        return;
    audit_free(calibration->audit);
    free(calibration->finds);
    free(calibration);
}

void calibration_on_fault(struct calibration *calibration, calibration_fault_handler *handler,
                          void *context) {
    calibration->on_fault = handler;
    calibration->fault_context = context;
}

void calibration_hold(struct calibration *calibration, const struct exec_result *run,
                      const struct origin *origin, uint32_t depth, bool calibrate) {
    calibration->finds = grow(calibration->finds, &calibration->capacity, calibration->count + 1,
                              sizeof(struct find));
    calibration->finds[calibration->count++] = (struct find){
        .input = {xmemdup(run->input.data, run->input.size), run->input.size},
        .measurement = {.hits = xmemdup(run->hits, run->hit_count * sizeof(uint32_t)),
                        .hit_count = run->hit_count,
                        .cost_ns = run->run_ns,
                        .new_edge = origin->new_edge},
        .origin = *origin,
        .outcome = run->outcome,
        .exit_code = run->exit_code,
        .rewound = run->rewound,
        .in_parts = run->in_parts,
        .depth = depth,
        .calibrate = calibrate,
    };
}

void calibration_hold_saved(struct calibration *calibration, const struct exec_result *run,
                            uint32_t id, bool calibrate) {
    calibration_hold(calibration, run, &(struct origin){.parent = NO_PARENT}, 1, calibrate);
    struct find *find = &calibration->finds[calibration->count - 1];
    find->saved = true;
    find->id = id;
}

/* Applied to two runs, this leaves non-zero just the counters whose hit-count classes differ. */
static void toggle_classes(struct calibration *calibration, const uint32_t *hits, size_t count) {
    for (size_t i = 0; i < count; i++)
        calibration->classes[sp_hit_index(hits[i])] ^= sp_count_class(sp_hit_count(hits[i]));
}

static void mute_differences(struct calibration *calibration, const uint32_t *hits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t index = sp_hit_index(hits[i]);
        if (!calibration->classes[index])
            continue;
        calibration->classes[index] = 0;
        calibration->current->measurement.unstable = true;
        if (coverage_mark_unstable(calibration->coverage, index))
            exec_set_seen(calibration->executor, index, UINT8_MAX);
    }
}

static void report_fault(struct calibration *calibration, const struct exec_result *repeat) {
    const struct find *find = calibration->current;
    /* A seed or resumed entry that finished at its second chance would be queued twice. */
    if (repeat->outcome == EXEC_TIMEOUT && (find->saved || find->origin.seed_name))
        return;
    calibration->on_fault(calibration->fault_context, repeat,
                          &(struct origin){.parent = find->id, .operation = "calibrate"});
}

static bool hear_fault_in_audit(void *context, const struct exec_result *run) {
    report_fault(context, run);
    return true;
}

static void mute_what_differs(struct calibration *calibration, const struct exec_result *repeat) {
    const struct measurement *first = &calibration->current->measurement;
    toggle_classes(calibration, first->hits, first->hit_count);
    toggle_classes(calibration, repeat->hits, repeat->hit_count);
    mute_differences(calibration, first->hits, first->hit_count);
    mute_differences(calibration, repeat->hits, repeat->hit_count);
}

static bool compare_repeat(void *context, const struct exec_result *repeat) {
    struct calibration *calibration = context;
    struct measurement *first = &calibration->current->measurement;
    if (repeat->outcome != calibration->current->outcome) {
        first->cost_ns = MAX(first->cost_ns, repeat->run_ns);
        calibration->current->outcome_varies = true;
        if (repeat->outcome != EXEC_OK)
            report_fault(calibration, repeat);
        return false;
    }
    if (!first->cost_ns || repeat->run_ns < first->cost_ns)
        first->cost_ns = repeat->run_ns;
    if (!repeat->rewound ||
        coverage_signature(calibration->coverage, first->hits, first->hit_count) ==
            coverage_signature(calibration->coverage, repeat->hits, repeat->hit_count)) {
        mute_what_differs(calibration, repeat);
    } else if (!calibration->dissent.hits) {
        calibration->dissent = *repeat;
        calibration->dissent.hits = xmemdup(repeat->hits, repeat->hit_count * sizeof *repeat->hits);
    }
    return true;
}

/* What the find seemed to cover and did not must be news when an input really does. */
static bool take_true_hits(void *context, const struct exec_result *run) {
    struct calibration *calibration = context;
    struct measurement *first = &calibration->current->measurement;
    size_t count = run->outcome == EXEC_OK ? run->hit_count : 0;
    for (size_t i = 0; i < first->hit_count; i++)
        coverage_forget(calibration->coverage, first->hits[i]);
    coverage_add(calibration->coverage, run->hits, count);
    coverage_tell(calibration->coverage, calibration->executor, first->hits, first->hit_count);
    free((void *)first->hits);
    first->hits = xmemdup(run->hits, count * sizeof *run->hits);
    first->hit_count = count;
    return true;
}

static struct bytes input_as_run(struct calibration *calibration) {
    struct bytes input = calibration->current->input;
    return calibration->custom->keeps_originals ? custom_post_process(calibration->custom, input)
                                                : input;
}

static void repeat(struct calibration *calibration, int times, unsigned flags,
                   exec_callback *hear) {
    struct bytes input = input_as_run(calibration);
    while (input.size && times-- > 0 && exec_add(calibration->executor, input))
        continue;
    size_t runs = exec_run(calibration->executor, EXEC_REPORT_ALL | flags, hear, calibration);
    clock_count(calibration->clock, runs, runs * calibration->current->input.size);
}

static void audit_first_run(struct calibration *calibration, const struct find *find) {
    struct exec_result claim = {.input = input_as_run(calibration),
                                .outcome = find->outcome,
                                .exit_code = find->exit_code,
                                .in_parts = find->in_parts,
                                .hits = find->measurement.hits,
                                .hit_count = find->measurement.hit_count};
    enum audit_finding finding = audit_check(calibration->audit, &claim);
    if (finding == AUDIT_MISLED)
        repeat(calibration, 1, EXEC_FORKED, take_true_hits);
    else if (finding == AUDIT_VARIES)
        repeat(calibration, 1 + EXTRA_REPEATS, EXEC_FORKED, compare_repeat);
}

/* Counters are muted only for what the program does, never for what rewinding did. */
static void audit_dissent(struct calibration *calibration) {
    struct exec_result *dissent = &calibration->dissent;
    dissent->input = input_as_run(calibration);
    if (audit_check(calibration->audit, dissent) != AUDIT_MISLED)
        mute_what_differs(calibration, dissent);
    coverage_tell(calibration->coverage, calibration->executor, dissent->hits, dissent->hit_count);
    free((void *)dissent->hits);
    dissent->hits = NULL;
}

static void calibrate(struct calibration *calibration, struct find *find) {
    calibration->current = find;
    if (find->rewound)
        audit_first_run(calibration, find);
    repeat(calibration, 1, 0, compare_repeat);
    bool is_cheap = calibration->clock->counting || find->measurement.cost_ns < CHEAP_RUN_NS;
    if (is_cheap && !find->outcome_varies)
        repeat(calibration, EXTRA_REPEATS, 0, compare_repeat);
    if (calibration->dissent.hits)
        audit_dissent(calibration);
}

static void admit(struct calibration *calibration, struct find *find) {
    struct measurement *measurement = &find->measurement;
    /* Saved first, so that a kill during calibration does not lose it. */
    if (!find->saved) {
        find->id = ledger_save(calibration->ledger, SHELF_QUEUE, find->input, &find->origin, 0);
        queue_skip(calibration->queue);
    }
    if (find->calibrate)
        calibrate(calibration, find);
    ledger_note_duration(calibration->ledger, measurement->cost_ns);
    ledger_note_path(calibration->ledger, find->id, measurement->hits, measurement->hit_count);
    if (calibration->clock->counting)
        measurement->cost_ns = clock_price(1, find->input.size);
    uint32_t parent = find->origin.peer ? NO_PARENT : find->origin.parent;
    queue_fill(calibration->queue, find->id, find->input, parent, find->depth, measurement);
}

void calibration_settle(struct calibration *calibration) {
    if (!calibration->count)
        return;
    uint64_t start_ns = clock_now(calibration->clock);
    for (struct find *find = calibration->finds; find < calibration->finds + calibration->count;
         find++) {
        admit(calibration, find);
        free((void *)find->input.data);
        free((void *)find->measurement.hits);
    }
    calibration->count = 0;
    calibration->spent_ns += clock_now(calibration->clock) - start_ns;
}

uint64_t calibration_spent_ns(const struct calibration *calibration) {
    return calibration->spent_ns;
}
