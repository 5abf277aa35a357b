/* tally.h: what the summaries hold. Private to sp_classify/. */
#ifndef SP_CLASSIFY_TALLY_H
#define SP_CLASSIFY_TALLY_H

#include "sp_classify/summary.h"

#define VALUE_CAP 256
#define OBJECT_CAP 8
#define OPENING_LENGTH 16
#define STEP_SIZES 40
#define TRANSITION_WORDS 16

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
    uint64_t transitions[TRANSITION_WORDS]; /* A sketch of the pairs (from, to). */
    /* Steps are the changes other than by assigning a constant. */
    uint64_t steps, steps_down;
    uint32_t step_sizes[STEP_SIZES]; /* By the bit length of the distance. */
    uint64_t step_kinds;             /* A sketch of the differences. */
};

/* A variable within the trace that is being folded. */
struct run {
    uint32_t trace, events;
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
    struct moment size, events, peak;
    double size_by_events, size_by_peak; /* Sums of products of deviations. */
    struct span event_counts, peaks, troughs;
    uint64_t first_signature;
    bool signatures_differ;
    bool exceeds_input; /* Some value was no offset into its input. */
    bool off_script;    /* Two traces differ within their openings. */
    uint32_t opening_length;
    int64_t opening[OPENING_LENGTH];
    uint64_t fingerprint; /* Of all values in order, repeats collapsed. */
    struct segments segments;
    struct motion motion;
    struct value_set values;
};

struct site_tally {
    int64_t first;
    bool executed, varied;
};

/* The order of stores in an evenly thinned sample of the traces, for finding
 * out which variables go together. */
enum value_class { VALUE_ZERO, VALUE_ONE, VALUE_OTHER, VALUE_CLASSES };
#define END_OF_TRACE 0x3fffffffU
struct logged_store {
    uint32_t variable : 30; /* Or END_OF_TRACE. */
    uint32_t value_class : 2;
};

struct store_log {
    struct logged_store *stores;
    size_t count, capacity;
    uint32_t stride; /* One trace in this many is kept. */
};

struct summaries {
    const struct catalog *catalog;
    struct tally **tallies; /* Per variable; NULL until it occurs. */
    struct site_tally *sites;
    uint32_t *touched; /* The variables of the current trace. */
    uint32_t touched_count;
    uint32_t trace_count;
    size_t tally_budget, value_budget; /* Bytes left. */
    struct store_log log;
    int64_t *sorted_values; /* What verdicts borrow. */
};

static inline uint64_t distance(int64_t a, int64_t b) {
    return a > b ? (uint64_t)a - (uint64_t)b : (uint64_t)b - (uint64_t)a;
}

/* Returns NO_VARIABLE for a site that is not in the catalog. */
static inline uint32_t variable_of_site(const struct catalog *catalog, uint32_t site) {
    if (site >= catalog->site_count || catalog->sites[site].variable >= catalog->variable_count)
        return NO_VARIABLE;
    return catalog->sites[site].variable;
}

/* For qsort() comparisons. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
