#include "sp_abi/cells.h"
#include "sp_base/alloc.h"
#include "sp_classify/tally.h"
#include "sp_classify/traits.h"
#include "sp_classify/tuning.h"

#define LOG_LIMIT (1U << 18)
#define LOGGED_PER_VARIABLE 256 /* In one trace, so that hot loops leave room. */
#define TRANSITION_BYTES (4U << 20)
#define GRAPHED_VALUES 64 /* Of a variable whose type is no enum. */

struct summaries *summaries_new(const struct catalog *catalog, size_t memory_limit) {
    struct summaries *summaries = xcalloc(1, sizeof *summaries);
    summaries->catalog = catalog;
    summaries->tallies = xcalloc(catalog->variable_count, sizeof(struct tally *));
    summaries->transitions = xcalloc(catalog->variable_count, sizeof *summaries->transitions);
    summaries->touched = xcalloc(catalog->variable_count, sizeof *summaries->touched);
    summaries->sites = xcalloc(catalog->site_count, sizeof *summaries->sites);

    /* Separate shares, so that noisy variables cannot crowd out those that occur
     * later. What is left over holds the sorted copy of the values. */
    size_t sixteenth = memory_limit / 16;
    summaries->tally_budget = 10 * sixteenth;
    summaries->value_budget = 4 * sixteenth;
    summaries->transition_budget = TRANSITION_BYTES;
    struct store_log *log = &summaries->log;
    log->capacity = MIN(LOG_LIMIT, sixteenth / sizeof *log->stores);
    log->stores = xcalloc(log->capacity, sizeof *log->stores);
    log->stride = 1;
    return summaries;
}

void summaries_free(struct summaries *summaries) {
    if (!summaries)
        return;
    for (uint32_t v = 0; v < summaries->catalog->variable_count; v++) {
        if (summaries->tallies[v])
            free(summaries->tallies[v]->values.slots);
        free(summaries->tallies[v]);
        free(summaries->transitions[v].items);
    }
    free(summaries->transitions);
    free(summaries->tallies);
    free(summaries->touched);
    free(summaries->sites);
    free(summaries->log.stores);
    free(summaries->sorted_values);
    free(summaries);
}

static bool spend(size_t *budget, size_t bytes) {
    if (*budget < bytes)
        return false;
    *budget -= bytes;
    return true;
}

static struct value_slot *find_slot(const struct value_set *set, int64_t value) {
    for (uint32_t at = spread(value) >> 48;; at++) {
        struct value_slot *slot = &set->slots[at & (set->capacity - 1)];
        if (!slot->traces || slot->value == value)
            return slot;
    }
}

static bool make_room(struct value_set *set, size_t *budget) {
    if (set->count < set->capacity / 2)
        return true;
    struct value_set old = *set;
    uint32_t capacity = MAX(4, 2 * old.capacity);
    if (set->count == VALUE_CAP || !spend(budget, (capacity - old.capacity) * sizeof *set->slots))
        return false;
    set->capacity = capacity;
    set->slots = xcalloc(capacity, sizeof *set->slots);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].traces)
            *find_slot(set, old.slots[i].value) = old.slots[i];
    free(old.slots);
    return true;
}

static void note_value(struct summaries *summaries, struct value_set *set, int64_t value) {
    struct value_slot *slot = set->capacity ? find_slot(set, value) : NULL;
    if (!slot || !slot->traces) {
        if (!make_room(set, &summaries->value_budget)) {
            set->overflowed = true;
            return;
        }
        slot = find_slot(set, value);
        slot->value = value;
        set->count++;
    }
    slot->traces += slot->last_trace != summaries->trace_count;
    slot->last_trace = summaries->trace_count;
}

static void widen_span(struct span *span, int64_t value, bool first) {
    span->least = first ? value : MIN(span->least, value);
    span->greatest = first ? value : MAX(span->greatest, value);
}

static void end_segment(struct tally *tally) {
    uint32_t length = tally->run.segment_length;
    tally->run.segment_length = 0;
    if (length < 2)
        return;
    tally->segments.up += tally->run.rising;
    tally->segments.down += !tally->run.rising;
    tally->segments.length += length;
    tally->segments.long_length += length >= 3 ? length : 0;
}

/* The value that breaks a segment's direction starts the next one. */
static void extend_segment(struct tally *tally, int64_t value) {
    struct run *run = &tally->run;
    bool rising = value > run->previous;
    if (run->segment_length >= 2 && rising != run->rising)
        end_segment(tally);
    run->rising = rising;
    run->segment_length++;
}

static int size_class(uint64_t distance) {
    return distance ? MIN(64 - __builtin_clzll(distance), STEP_SIZES - 1) : 0;
}

static void note_move(struct motion *motion, int64_t from, int64_t to, enum site_kind kind) {
    if (from == to) {
        motion->repeats++;
        return;
    }
    motion->changes++;
    motion->onward_changes += from && to;
    uint64_t flipped = (uint64_t)(from ^ to);
    motion->single_bit_changes += !(flipped & (flipped - 1));
    if (kind == SITE_CONSTANT)
        return;
    motion->steps++;
    motion->steps_down += to < from;
    motion->step_sizes[size_class(distance(from, to))]++;
    motion->step_kinds |= sketch_bit((uint64_t)to - (uint64_t)from);
}

/* Returns `object_count` for an object that is not being followed. */
static uint32_t place_of_object(const struct run *run, uint32_t object) {
    uint32_t place = 0;
    while (place < run->object_count && run->objects[place] != object)
        place++;
    return place;
}

/* Most stores go to loop counters and temporaries, whose transitions nobody wants. */
static bool may_be_machine(const struct variable *variable, const struct tally *tally) {
    return tally->values.count <= MAX(GRAPHED_VALUES, variable->enumerator_count) &&
           (outlives_calls(variable) || variable->enumerator_count || variable->switched_on ||
            variable->constants > 2);
}

static void note_transition(struct summaries *summaries, const struct tally *tally,
                            const struct sp_trace_event *event, uint32_t place) {
    uint32_t v = summaries->catalog->sites[event->site].variable;
    struct transition_list *list = &summaries->transitions[v];
    const struct run *run = &tally->run;
    /* Once a site may have fallen silent, two stores in a row need not have been neighbours. */
    if (list->abandoned || run->events >= SP_TRACE_EVENTS_PER_SITE)
        return;
    const struct variable *variable = &summaries->catalog->variables[v];
    if (!may_be_machine(variable, tally)) {
        transitions_abandon(list, &summaries->transition_budget);
        return;
    }
    bool is_followed = place < run->object_count;
    bool is_new_call =
        !outlives_calls(variable) && event->site == run->first_site && variable->site_count > 1;
    struct transition made = {.to = event->value, .is_start = !is_followed || is_new_call};
    made.from = made.is_start ? 0 : run->object_values[place];
    /* Beyond the cap, an object that seems new may only have lost its place. */
    if (made.is_start ? run->object_count < OBJECT_CAP : made.from != made.to)
        transitions_note(list, &summaries->transition_budget, made);
}

/* Objects beyond the cap take turns in the last place. */
static void follow_object(struct tally *tally, const struct sp_trace_event *event,
                          enum site_kind kind, uint32_t place) {
    struct run *run = &tally->run;
    if (place < run->object_count) {
        note_move(&tally->motion, run->object_values[place], event->value, kind);
    } else {
        place = MIN(place, OBJECT_CAP - 1);
        run->object_count = place + 1;
        run->objects[place] = event->object;
    }
    run->object_values[place] = event->value;
}

static void compare_opening(struct tally *tally, uint32_t ordinal, int64_t value) {
    if (ordinal < tally->opening_length)
        tally->off_script |= tally->opening[ordinal] != value;
    else if (ordinal < OPENING_LENGTH)
        tally->opening[tally->opening_length++] = value;
}

/* Judges a store by the site that gave the variable its first value in the run. A local that is
 * computed anew each time, from state held elsewhere, lives on if it stays near its last value. */
static bool is_restart(enum site_kind kind, int64_t from, int64_t to) {
    if (kind == SITE_CONSTANT || kind == SITE_ENTRY)
        return true;
    return (kind == SITE_OTHER || kind == SITE_INDIRECT) &&
           distance(from, to) > 1 + distance(from, 0) / 4;
}

static void note_store(struct summaries *summaries, struct tally *tally,
                       const struct sp_trace_event *event) {
    struct site_tally *site = &summaries->sites[event->site];
    int64_t value = event->value;
    if (!site->executed)
        *site = (struct site_tally){.first = value, .executed = true};
    site->varied |= value != site->first;

    struct run *run = &tally->run;
    enum site_kind kind = summaries->catalog->sites[event->site].kind;
    if (!run->events)
        run->first_site = event->site;
    else if (event->site == run->first_site)
        tally->restarts += is_restart(kind, run->previous, value);
    uint32_t place = place_of_object(run, event->object);
    note_transition(summaries, tally, event, place);
    follow_object(tally, event, kind, place);
    compare_opening(tally, run->events, value);
    if (!run->events || value != run->previous) {
        note_value(summaries, &tally->values, value);
        extend_segment(tally, value);
        widen_span(&run->values, value, !run->events);
        run->signature |= sketch_bit(value);
        run->previous = value;
    }
    run->events++;
}

/* Returns NULL if there is no memory left for a new variable. */
static struct tally *enter_run(struct summaries *summaries, uint32_t variable) {
    struct tally *tally = summaries->tallies[variable];
    if (!tally) {
        if (!spend(&summaries->tally_budget, sizeof *tally))
            return NULL;
        tally = summaries->tallies[variable] = xcalloc(1, sizeof *tally);
    }
    if (tally->run.trace != summaries->trace_count) {
        tally->run = (struct run){.trace = summaries->trace_count};
        summaries->touched[summaries->touched_count++] = variable;
    }
    return tally;
}

/* Returns the sample's deviation from the mean before it. */
static double add_sample(struct moment *moment, double sample, uint32_t count) {
    double deviation = sample - moment->mean;
    moment->mean += deviation / count;
    moment->squares += deviation * (sample - moment->mean);
    return deviation;
}

/* Returns whether the run is now the variable's liveliest. */
static bool leave_run(struct tally *tally, const struct trace *trace) {
    const struct run *run = &tally->run;
    bool first = tally->traces++ == 0;
    end_segment(tally);
    tally->segments.events += run->events > 1 ? run->events : 0;

    double peak = (double)run->values.greatest;
    double size_deviation = add_sample(&tally->size, (double)trace->input_size, tally->traces);
    double length_deviation = add_sample(&tally->length, (double)trace->event_count, tally->traces);
    add_sample(&tally->events, run->events, tally->traces);
    add_sample(&tally->peak, peak, tally->traces);
    tally->size_by_events += size_deviation * (run->events - tally->events.mean);
    tally->size_by_peak += size_deviation * (peak - tally->peak.mean);
    tally->length_by_peak += length_deviation * (peak - tally->peak.mean);

    widen_span(&tally->event_counts, run->events, first);
    widen_span(&tally->peaks, run->values.greatest, first);
    widen_span(&tally->troughs, run->values.least, first);
    if (first)
        tally->first_signature = run->signature;
    uint64_t span = distance(run->values.least, run->values.greatest);
    tally->motion.run_spans[size_class(span)] += span ? run->events : 0;
    /* A cursor may try to read past the end a few times. */
    tally->outran_input |= span > trace->input_size + (size_t)SEVERAL;
    tally->signatures_differ |= run->signature != tally->first_signature;
    tally->max_objects = MAX(tally->max_objects, run->object_count);
    uint32_t values = __builtin_popcountll(run->signature);
    if (values <= tally->most_values)
        return false;
    tally->most_values = values;
    tally->liveliest_trace = run->trace - 1;
    return true;
}

/* Once the log is three quarters full, every second trace goes. */
static void thin_log(struct store_log *log) {
    if (log->count <= log->capacity / 4 * 3 || log->stride > UINT32_MAX / 2)
        return;
    size_t kept = 0;
    bool keep = true;
    for (size_t i = 0; i < log->count; i++) {
        if (keep)
            log->stores[kept++] = log->stores[i];
        keep ^= log->stores[i].variable == END_OF_TRACE;
    }
    log->count = kept;
    log->stride *= 2;
}

bool summaries_add(struct summaries *summaries, const struct trace *trace) {
    struct store_log *log = &summaries->log;
    thin_log(log);
    size_t log_end = summaries->trace_count++ % log->stride
                         ? 0
                         : MIN(log->capacity, log->count + log->capacity / 4);
    summaries->touched_count = 0;
    for (size_t i = 0; i < trace->event_count; i++) {
        /* Read once: the events may lie in memory that the target can write. */
        struct sp_trace_event event = trace->events[i];
        uint32_t variable = variable_of_site(summaries->catalog, event.site);
        struct tally *tally = variable == NO_VARIABLE ? NULL : enter_run(summaries, variable);
        if (!tally)
            continue;
        note_store(summaries, tally, &event);
        if (log->count + 1 < log_end && tally->run.events <= LOGGED_PER_VARIABLE)
            log->stores[log->count++] = (struct logged_store){variable, (int32_t)event.value};
    }
    if (log->count < log_end)
        log->stores[log->count++] = (struct logged_store){.variable = END_OF_TRACE};
    bool liveliest = false;
    for (uint32_t i = 0; i < summaries->touched_count; i++)
        liveliest |= leave_run(summaries->tallies[summaries->touched[i]], trace);
    return liveliest;
}

struct occurrence summaries_occurrence(const struct summaries *summaries, uint32_t variable) {
    const struct tally *tally = summaries->tallies[variable];
    return tally ? (struct occurrence){tally->traces, tally->liveliest_trace}
                 : (struct occurrence){0};
}

const struct transition_list *summaries_transitions(const struct summaries *summaries,
                                                    uint32_t variable) {
    return &summaries->transitions[variable];
}

static void hash_values(const struct catalog *catalog, const struct trace *trace,
                        uint64_t *hashes) {
    for (size_t i = 0; i < trace->event_count; i++) {
        uint32_t variable = variable_of_site(catalog, trace->events[i].site);
        if (variable != NO_VARIABLE)
            hashes[variable] = sp_mix(sp_mix(hashes[variable] + 1) + trace->events[i].value);
    }
}

void traces_find_unstable(const struct catalog *catalog, const struct trace *first,
                          const struct trace *second, bool *unstable) {
    size_t count = catalog->variable_count;
    uint64_t *hashes = xcalloc(2 * count, sizeof *hashes);
    hash_values(catalog, first, hashes);
    hash_values(catalog, second, hashes + count);
    for (size_t v = 0; v < count; v++)
        unstable[v] |= hashes[v] != hashes[count + v];
    free(hashes);
}
