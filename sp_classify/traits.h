/* traits.h: what is measured of one variable: the published features, and the
 * traits that our own rules add. */
#ifndef SP_CLASSIFY_TRAITS_H
#define SP_CLASSIFY_TRAITS_H

#include "sp_classify/classify.h"

struct traits {
    /* From the code. */
    bool self_updating; /* Some store computes it from itself. */
    bool only_stepped;  /* Apart from constants, it is only moved by fixed amounts. */
    bool only_bitwise;  /* Apart from constants, it only gets and, or and xor. */

    /* From the traces. */
    bool one_value_per_site;
    bool has_idle_site; /* Some store to it has never run. */
    bool same_every_run;
    bool scripted; /* The value follows from the store's ordinal in the run. */
    bool peak_varies, trough_varies;
    bool outruns_input;      /* In some run it went further than a cursor in the input can. */
    bool few_step_kinds;     /* The same few differences explain many values. */
    double repeat_share;     /* Of stores. */
    double single_bit_share; /* Of changes, as is the next. */
    double onward_share;     /* Neither from 0 nor to it. */
    double unit_step_share;  /* Of steps, as are the next two. */
    double small_step_share; /* Small against the range of a usual run. */
    double downward_share;
    uint32_t values_in_a_run; /* At most; from a sketch of 64. */
    double changes;           /* In the mean run, as is the next. */
    double restarts;          /* Times that it was initialised again. */
    double progress;          /* Correlation of its greatest value with the length of the run. */
};

static inline bool outlives_calls(const struct variable *variable) {
    return variable->kind == VARIABLE_FIELD || variable->kind == VARIABLE_GLOBAL;
}

/* The variable must have occurred. */
struct features measure_features(const struct summaries *summaries, uint32_t variable);
struct traits measure_traits(const struct summaries *summaries, uint32_t variable);

#endif
