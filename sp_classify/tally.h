/* tally.h: what the summaries hold. Private to sp_classify/. */
#ifndef SP_CLASSIFY_TALLY_H
#define SP_CLASSIFY_TALLY_H

#include "sp_classify/summary.h"

#define OBJECT_CAP 8
#define OPENING_LENGTH 16
#define STEP_SIZES 40

/* Welford's running mean, and the sum of squared deviations from it. */
struct moment {
    double mean, squares;
};

struct span {
    int64_t least, greatest;
};

struct value_slot {
    int64_t value;
    uint32_t traces; /* That held it; 0 marks a free slot. */
    uint32_t last_trace;
};

/* A hash set that stops growing at VALUE_CAP, or when memory runs out. */
struct value_set {
    struct value_slot *slots;
    uint32_t capacity, count;
    bool overflowed;
};

/* The published counter segments. */
struct segments {
    uint64_t up, down;
    uint64_t length;      /* Of all segments. */
    uint64_t long_length; /* Of those with three values or more. */
    uint64_t events;      /* In traces with more than one. */
};

/* How one object's value moves from store to store. */
struct motion {
    uint64_t repeats, changes;
    uint64_t single_bit_changes;
    uint64_t onward_changes; /* Neither from 0 nor to it. */
    /* Steps are the changes other than by assigning a constant. */
    uint64_t steps, steps_down;
    uint64_t step_sizes[STEP_SIZES]; /* By the bit length of the distance. */
    uint64_t step_kinds;             /* A sketch of the differences. */
    uint64_t run_spans[STEP_SIZES];  /* Stores, by the bit length of the range of their run. */
};

/* A variable within the trace that is being folded. */
struct run {
    uint32_t trace, events;
    uint32_t first_site;
    int64_t previous;
    struct span values;
    uint64_t signature; /* A sketch of the values. */
    uint32_t segment_length;
    bool rising;
    uint32_t object_count;
    uint32_t objects[OBJECT_CAP];
    int64_t object_values[OBJECT_CAP];
};

struct tally {
    struct run run;
    uint32_t traces, max_objects;
    uint32_t liveliest_trace, most_values; /* The latter from a sketch, so at most 64. */
    uint64_t restarts;
    struct moment size, length, events, peak; /* A run's length is its stores to all variables. */
    double size_by_events, size_by_peak, length_by_peak; /* Sums of products of deviations. */
    struct span event_counts, peaks, troughs;
    uint64_t first_signature;
    bool signatures_differ;
    bool outran_input;
    bool off_script; /* Two traces differ within their openings. */
    uint32_t opening_length;
    int64_t opening[OPENING_LENGTH];
    struct segments segments;
    struct motion motion;
    struct value_set values;
};

struct site_tally {
    int64_t first;
    bool executed, varied;
};

/* The order of stores in an evenly thinned sample of the traces, for finding
 * commands and their statuses. */
#define END_OF_TRACE NO_VARIABLE
struct logged_store {
    uint32_t variable; /* Or END_OF_TRACE. */
    int32_t value;     /* Its low half. */
};

struct store_log {
    struct logged_store *stores;
    size_t count, capacity;
    uint32_t stride; /* One trace in this many is kept. */
};

struct summaries {
    const struct catalog *catalog;
    struct tally **tallies;              /* Per variable; NULL until it occurs. */
    struct transition_list *transitions; /* Per variable. */
    struct site_tally *sites;
    uint32_t *touched; /* The variables of the current trace. */
    uint32_t touched_count;
    uint32_t trace_count;
    size_t tally_budget, value_budget, transition_budget; /* Bytes left. */
    struct store_log log;
    int64_t *sorted_values; /* What verdicts borrow. */
};

static inline uint64_t spread(uint64_t value) {
    return value * 0x9e3779b97f4a7c15U;
}

/* A sketch is a set of values in one word. */
static inline uint64_t sketch_bit(uint64_t value) {
    return (uint64_t)1 << (spread(value) >> 58);
}

/* Returns NO_VARIABLE for a site that is not in the catalog. */
static inline uint32_t variable_of_site(const struct catalog *catalog, uint32_t site) {
    if (site >= catalog->site_count || catalog->sites[site].variable >= catalog->variable_count)
        return NO_VARIABLE;
    return catalog->sites[site].variable;
}

#endif
