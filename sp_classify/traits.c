#include "sp_classify/traits.h"

#include <math.h>
#include <string.h>

#include "sp_base/alloc.h"
#include "sp_classify/tally.h"

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static double pearson(double products, const struct moment *a, const struct moment *b) {
    return ratio(products, sqrt(a->squares * b->squares));
}

static int by_place(const void *left, const void *right) {
    const struct site *a = left, *b = right;
    return a->line != b->line ? ORDER(a->line, b->line) : strcmp(a->file, b->file);
}

static uint32_t count_executed_lines(const struct summaries *summaries,
                                     const struct variable *variable) {
    struct site *executed = xcalloc(variable->site_count, sizeof *executed);
    uint32_t count = 0, lines = 0;
    for (uint32_t i = 0; i < variable->site_count; i++)
        if (summaries->sites[variable->sites[i]].executed)
            executed[count++] = summaries->catalog->sites[variable->sites[i]];
    qsort(executed, count, sizeof *executed, by_place);
    for (uint32_t i = 0; i < count; i++)
        lines += i == 0 || by_place(&executed[i - 1], &executed[i]) != 0;
    free(executed);
    return lines;
}

static bool varies(struct span span) {
    return span.least != span.greatest;
}

/* Beyond the cap this speaks of the values that came first. */
static double mean_share_of_values(const struct tally *tally) {
    double held = 0;
    for (uint32_t i = 0; i < tally->values.capacity; i++)
        held += tally->values.slots[i].traces;
    return ratio(held, (double)tally->traces * tally->values.count);
}

struct features measure_features(const struct summaries *summaries, uint32_t variable) {
    const struct tally *tally = summaries->tallies[variable];
    const struct segments *segments = &tally->segments;
    double segment_count = (double)(segments->up + segments->down);
    struct features features = {
        .traces = tally->traces,
        .nuniq = tally->values.overflowed ? VALUE_CAP + 1 : tally->values.count,
        .nmod = count_executed_lines(summaries, &summaries->catalog->variables[variable]),
        .tmisc = pearson(tally->size_by_events, &tally->size, &tally->events),
        .mvisc = pearson(tally->size_by_peak, &tally->size, &tally->peak),
        .mvv = tally->peak.squares / tally->traces,
        .avscr = mean_share_of_values(tally),
        .c = ratio(fabs((double)segments->up - (double)segments->down), segment_count),
        .lsp = ratio((double)segments->long_length, (double)segments->events),
        .seglen = ratio((double)segments->length, segment_count),
        .least = tally->troughs.least,
        .greatest = tally->peaks.greatest,
        .mean_events = tally->events.mean,
        .max_objects = tally->max_objects,
    };
    /* The set may have overflowed for lack of memory; two values or fewer show in the range. */
    uint64_t range = distance(features.least, features.greatest);
    if (range < 2)
        features.nuniq = range + 1;
    return features;
}

static void read_sites(const struct summaries *summaries, const struct variable *variable,
                       uint32_t value_count, struct traits *traits) {
    unsigned kinds = 0;
    uint32_t executed = 0;
    traits->one_value_per_site = true;
    for (uint32_t i = 0; i < variable->site_count; i++) {
        const struct site_tally *seen = &summaries->sites[variable->sites[i]];
        enum site_kind kind = summaries->catalog->sites[variable->sites[i]].kind;
        executed += seen->executed;
        if (kind == SITE_INDIRECT && variable->site_count > 1)
            continue;
        traits->one_value_per_site &= !seen->varied;
        bool updates = kind == SITE_STEP || kind == SITE_BITWISE || kind == SITE_UPDATE;
        traits->self_updating |= updates;
        if (updates || seen->varied)
            kinds |= 1U << kind;
    }
    traits->has_idle_site = executed < variable->site_count;
    traits->one_value_per_site &= value_count <= executed;
    kinds &= ~(1U << SITE_CONSTANT);
    traits->only_stepped = kinds == 1U << SITE_STEP;
    traits->only_bitwise = kinds == 1U << SITE_BITWISE;
}

static double share_of_steps_within(const struct motion *motion, uint64_t limit) {
    double steps = 0;
    for (int bits = 1; bits < STEP_SIZES - 1 && ((uint64_t)1 << bits) - 1 <= limit; bits++)
        steps += (double)motion->step_sizes[bits];
    return ratio(steps, (double)motion->steps);
}

/* The median range of a run, rounded up. Against the range of all runs, one wild value from the
 * input would make every other step look small. */
static uint64_t usual_span(const struct motion *motion) {
    uint64_t all = 0, below = 0;
    for (int bits = 0; bits < STEP_SIZES; bits++)
        all += motion->run_spans[bits];
    int bits = 0;
    while (2 * (below += motion->run_spans[bits]) < all)
        bits++;
    return (uint64_t)1 << bits;
}

struct traits measure_traits(const struct summaries *summaries, uint32_t variable) {
    const struct tally *tally = summaries->tallies[variable];
    const struct motion *motion = &tally->motion;
    uint32_t step_kinds = __builtin_popcountll(motion->step_kinds);
    struct traits traits = {
        .scripted = !tally->off_script,
        .outruns_input = tally->outran_input,
        .peak_varies = varies(tally->peaks),
        .trough_varies = varies(tally->troughs),
        .few_step_kinds = step_kinds && step_kinds <= 8 && tally->values.count >= 2 * step_kinds &&
                          motion->steps >= 4 * step_kinds,
        .repeat_share = ratio((double)motion->repeats, (double)(motion->repeats + motion->changes)),
        .single_bit_share = ratio((double)motion->single_bit_changes, (double)motion->changes),
        .onward_share = ratio((double)motion->onward_changes, (double)motion->changes),
        .unit_step_share = share_of_steps_within(motion, 1),
        .downward_share = ratio((double)motion->steps_down, (double)motion->steps),
        .values_in_a_run = tally->most_values,
        .changes = (double)motion->changes / tally->traces,
        .restarts = (double)tally->restarts / tally->traces,
        .progress = pearson(tally->length_by_peak, &tally->length, &tally->peak),
    };
    read_sites(summaries, &summaries->catalog->variables[variable], tally->values.count, &traits);
    traits.same_every_run = !traits.peak_varies && !traits.trough_varies &&
                            !tally->signatures_differ && mean_share_of_values(tally) == 1;
    /* Early traces span little, so a variable that is moved gets the benefit of the doubt. */
    traits.small_step_share =
        share_of_steps_within(motion, MAX(usual_span(motion) / 4, traits.self_updating ? 3U : 1U));
    return traits;
}
