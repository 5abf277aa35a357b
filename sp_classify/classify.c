#include "sp_base/alloc.h"
#include "sp_classify/tally.h"
#include "sp_classify/traits.h"

#define NAMED_STATE_LIMIT 64
#define ENUM_LIMIT 128

const char *label_name(enum label label) {
    static const char *const names[LABEL_COUNT] = {
        [LABEL_UNSEEN] = "unseen",
        [LABEL_CONSTANT] = "constant",
        [LABEL_BOOLEAN] = "boolean",
        [LABEL_STATIC_COUNTER] = "static counter",
        [LABEL_DYNAMIC_COUNTER] = "dynamic counter",
        [LABEL_ENUM] = "enum",
        [LABEL_SIZE_CORRELATED] = "size-correlated",
        [LABEL_UNKNOWN] = "unknown",
        [LABEL_FLAGS] = "flags",
        [LABEL_WALKER] = "walker",
        [LABEL_DATA] = "data",
        [LABEL_UNSTABLE] = "unstable",
    };
    return names[label];
}

struct subject {
    const struct variable *variable;
    const struct tally *tally;
    struct features features;
    struct traits traits;
};

/* Tiny samples land exactly on the thresholds. */
static bool reaches(double feature, double threshold) {
    return feature >= threshold - 1e-9;
}

static bool has_values(const struct subject *s, uint32_t least, uint32_t most) {
    return s->features.nuniq >= least && s->features.nuniq <= most;
}

static bool has_one_value(const struct subject *s) {
    return s->features.nuniq == 1;
}

static bool is_zero_or_one_other(const struct subject *s) {
    return s->features.nuniq == 2 && s->features.least == 0 && s->features.greatest > 1;
}

static bool is_zero_or_one(const struct subject *s) {
    return s->features.least == 0 && s->features.greatest == 1;
}

static bool counts(const struct subject *s) {
    return reaches(s->features.lsp, 0.7) && reaches(s->features.c, 0.8) &&
           s->tally->event_counts.greatest >= 3;
}

static bool counts_alike(const struct subject *s) {
    return counts(s) && s->traits.same_every_run;
}

static bool has_enum_lines(const struct subject *s) {
    return s->features.nmod == 1 || s->features.nmod == s->features.nuniq;
}

static bool is_published_enum(const struct subject *s) {
    return reaches(s->features.tmisc, 0.5) && has_enum_lines(s);
}

static bool follows_size(const struct subject *s) {
    return reaches(s->features.mvisc, 0.6);
}

static bool is_declared_enum(const struct subject *s) {
    return s->variable->enumerator_count && has_values(s, 2, ENUM_LIMIT);
}

static bool has_one_value_per_site(const struct subject *s) {
    return s->traits.one_value_per_site && !s->traits.self_updating &&
           has_values(s, 3, NAMED_STATE_LIMIT);
}

static bool is_switched_on(const struct subject *s) {
    return s->variable->switched_on && has_values(s, 3, NAMED_STATE_LIMIT);
}

static bool flips_single_bits(const struct subject *s) {
    return s->features.nuniq >= 4 && reaches(s->traits.single_bit_share, 0.9) &&
           !s->traits.only_stepped;
}

/* A checksum made with xor has many values, and flips many bits at once. */
static bool is_only_masked(const struct subject *s) {
    return s->traits.only_bitwise && s->features.nuniq >= 3 &&
           (s->traits.single_bit_share >= 0.3 || s->traits.repeat_share >= 0.3);
}

static bool walks(const struct subject *s) {
    const struct traits *traits = &s->traits;
    if (s->features.nuniq < 3)
        return false;
    if (traits->only_stepped || traits->few_step_kinds || reaches(traits->unit_step_share, 0.9))
        return true;
    return reaches(traits->small_step_share, 0.9) &&
           (traits->self_updating || s->features.nuniq > 16);
}

static bool is_stored_repeatedly(const struct subject *s) {
    return s->features.mean_events >= 2;
}

static bool is_bounded_enum(const struct subject *s) {
    bool sizes_vary = s->tally->size.squares > 0;
    return has_values(s, 2, ENUM_LIMIT) &&
           (sizes_vary ? is_published_enum(s) : is_stored_repeatedly(s) && has_enum_lines(s));
}

static bool holds_few_values(const struct subject *s) {
    return has_values(s, 3, NAMED_STATE_LIMIT) && is_stored_repeatedly(s) &&
           (outlives_calls(s->variable) || s->traits.self_updating);
}

static bool has_many_values(const struct subject *s) {
    return s->features.nuniq > ENUM_LIMIT;
}

static bool jumps_among_many_values(const struct subject *s) {
    return has_many_values(s) && is_stored_repeatedly(s);
}

static bool always(const struct subject *s) {
    (void)s;
    return true;
}

/* The first that applies wins. The published rules are those marked so, in the same order. */
enum origin { PUBLISHED = 1 << RULES_PAPER, OURS = 1 << RULES_DEFAULT, BOTH = PUBLISHED | OURS };
static const struct rule {
    enum origin origin;
    enum label label;
    bool (*applies)(const struct subject *);
    const char *reason;
} rule_table[] = {
    {BOTH, LABEL_CONSTANT, has_one_value, "it has held one value"},
    {OURS, LABEL_FLAGS, is_only_masked, "it is changed only by and, or and xor"},
    {OURS, LABEL_ENUM, is_declared_enum, "its type is an enum"},
    {BOTH, LABEL_CONSTANT, is_zero_or_one_other, "it has held 0 and one other value"},
    {BOTH, LABEL_BOOLEAN, is_zero_or_one, "it has held 0 and 1"},
    {OURS, LABEL_ENUM, has_one_value_per_site, "each store writes its own fixed value"},
    {OURS, LABEL_ENUM, is_switched_on, "a switch is taken on its few values"},
    {OURS, LABEL_FLAGS, flips_single_bits, "its changes flip one bit at a time"},
    {BOTH, LABEL_STATIC_COUNTER, counts_alike, "it counts through the same values in every run"},
    {BOTH, LABEL_DYNAMIC_COUNTER, counts, "it counts one way, as far as the input takes it"},
    {OURS, LABEL_WALKER, walks, "it moves in small steps"},
    {PUBLISHED, LABEL_ENUM, is_published_enum, "longer inputs store it more often"},
    {OURS, LABEL_ENUM, is_bounded_enum, "it takes one of few values for each piece of input"},
    {OURS, LABEL_ENUM, holds_few_values, "it keeps one of few values from step to step"},
    {OURS, LABEL_DATA, jumps_among_many_values, "it jumps among many values"},
    {BOTH, LABEL_SIZE_CORRELATED, follows_size, "its greatest value follows the input's size"},
    {OURS, LABEL_DATA, has_many_values, "it has another value in most runs"},
    {BOTH, LABEL_UNKNOWN, always, "no rule fits"},
};

static struct verdict judge(const struct summaries *summaries, uint32_t variable,
                            enum rules rules) {
    struct subject subject = {
        .variable = &summaries->catalog->variables[variable],
        .tally = summaries->tallies[variable],
        .features = measure_features(summaries, variable),
        .traits = measure_traits(summaries, variable),
    };
    const struct rule *rule = rule_table;
    while (!(rule->origin >> rules & 1) || !rule->applies(&subject))
        rule++;
    return (struct verdict){
        .label = rule->label, .reason = rule->reason, .features = subject.features};
}

static int by_value(const void *a, const void *b) {
    return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void lend_values(struct summaries *summaries, struct verdict *verdicts) {
    size_t total = 0;
    for (uint32_t v = 0; v < summaries->catalog->variable_count; v++)
        total += summaries->tallies[v] ? summaries->tallies[v]->values.count : 0;
    free(summaries->sorted_values);
    int64_t *next = summaries->sorted_values = xcalloc(total, sizeof *next);
    for (uint32_t v = 0; v < summaries->catalog->variable_count; v++) {
        if (!summaries->tallies[v])
            continue;
        const struct value_set *set = &summaries->tallies[v]->values;
        int64_t *values = next;
        for (uint32_t i = 0; i < set->capacity; i++)
            if (set->slots[i].traces)
                *next++ = set->slots[i].value;
        qsort(values, set->count, sizeof *values, by_value);
        verdicts[v].values = values;
        verdicts[v].value_count = set->count;
    }
}

struct verdict *classify(struct summaries *summaries, const bool *unstable, enum rules rules) {
    uint32_t count = summaries->catalog->variable_count;
    struct verdict *verdicts = xcalloc(count, sizeof *verdicts);
    for (uint32_t v = 0; v < count; v++) {
        verdicts[v] = summaries->tallies[v]
                          ? judge(summaries, v, rules)
                          : (struct verdict){.label = LABEL_UNSEEN, .reason = "no trace stored it"};
        if (rules == RULES_DEFAULT && unstable && unstable[v]) {
            verdicts[v].label = LABEL_UNSTABLE;
            verdicts[v].reason = "it differs between two runs of one input";
        }
    }
    lend_values(summaries, verdicts);
    return verdicts;
}
