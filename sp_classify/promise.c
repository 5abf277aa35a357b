/* How likely each variable is to hold state. The label sets the order of
 * magnitude; each further piece of evidence multiplies it. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/survey.h"

#define LEAST_PROMISE 0.001
#define CROWD 4

static const double label_promise[LABEL_COUNT] = {
    [LABEL_WALKER] = 0.3,           [LABEL_ENUM] = 0.15,     [LABEL_FLAGS] = 0.25,
    [LABEL_DYNAMIC_COUNTER] = 0.2,  [LABEL_UNKNOWN] = 0.05,  [LABEL_BOOLEAN] = 0.02,
    [LABEL_SIZE_CORRELATED] = 0.02, [LABEL_CONSTANT] = 0.03, [LABEL_DATA] = 0.004,
    [LABEL_STATIC_COUNTER] = 0.001,
};

void shortlist_offer(struct pick *picks, size_t capacity, uint32_t variable, double weight) {
    if ((float)weight <= picks[capacity - 1].weight)
        return;
    size_t at = 0;
    while (at + 1 < capacity && picks[at].weight > 0 && picks[at].variable != variable)
        at++;
    if (picks[at].weight >= (float)weight)
        return;
    for (; at > 0 && picks[at - 1].weight < (float)weight; at--)
        picks[at] = picks[at - 1];
    picks[at] = (struct pick){variable, (float)weight};
}

/* One value so far, but the code or the traces show that there is more to it. */
static bool may_change(const struct survey *survey, uint32_t v) {
    const struct traits *traits = &survey->profiles[v].traits;
    bool set_in_some_runs = outlives_calls(&survey->catalog->variables[v]) &&
                            survey->verdicts[v].features.traces < survey->summaries->trace_count;
    return traits->self_updating || traits->has_idle_site || set_in_some_runs;
}

static double declaration_factor(const struct variable *variable) {
    double factor = outlives_calls(variable) ? 2 : variable->kind == VARIABLE_PARAMETER ? 0.4 : 1;
    return factor * (variable->enumerator_count ? 2 : 1) * (variable->switched_on ? 1.5 : 1);
}

/* State can only guard a bug if something depends on it. Reads through a pointer or
 * in the standard library are not seen, but those variables are read back after calls. */
static double influence_factor(const struct catalog *catalog, const struct variable *variable) {
    bool lent = false;
    for (uint32_t i = 0; i < variable->site_count; i++)
        lent |= catalog->sites[variable->sites[i]].kind == SITE_INDIRECT;
    if (variable->decides)
        return 1;
    return variable->handed_on ? 0.5 : !lent ? 0.03 : variable->kind == VARIABLE_FIELD ? 0.1 : 0.5;
}

/* State carries over from step to step, and some of it is hard to reach. */
static double memory_factor(const struct verdict *verdict, const struct traits *traits) {
    if (verdict->label == LABEL_DATA)
        return traits->self_updating ? 2 : 1;
    double factor = traits->self_updating ? 2 : traits->one_value_per_site ? 1.5 : 1;
    if (verdict->features.nuniq == 1)
        return factor;
    if (traits->transition_density < 0.5)
        factor *= 1.5;
    else if (!traits->self_updating && verdict->features.nuniq > 16)
        factor *= 0.3;
    if (verdict->features.mean_events <= 1 && !traits->self_updating)
        factor *= 0.4;
    factor *= traits->rare_value_share > 0 ? 1.25 : 1;
    return factor * (traits->same_every_run ? 0.2 : 1);
}

/* A loop index and a count of successes both go 0, 1, 2. The index is among the
 * busiest variables of its scope, or keeps up with the input's size. */
static double index_factor(const struct survey *survey, uint32_t v, double busiest) {
    const struct verdict *verdict = &survey->verdicts[v];
    const struct features *features = &verdict->features;
    const struct traits *traits = &survey->profiles[v].traits;
    bool one_way = traits->downward_share < 0.02 || traits->downward_share > 0.98;
    if (features->nuniq < 3 || verdict->label == LABEL_ENUM || verdict->label == LABEL_FLAGS)
        return 1;
    double factor = features->mvisc > 0.95 ? 0.1 : features->mvisc > 0.8 ? 0.5 : 1;
    if (!one_way || outlives_calls(&survey->catalog->variables[v]))
        return factor;
    bool busy = features->mean_events >= 0.6 * busiest;
    if (busy && traits->only_stepped)
        factor *= traits->scripted ? 0.02 : 0.1;
    else if (busy && (traits->scripted || traits->within_input))
        factor *= 0.3;
    return factor;
}

struct member {
    uint64_t group, id;
    double promise;
    uint32_t variable;
};

static int by_group_then_promise(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    if (a->group != b->group)
        return ORDER(a->group, b->group);
    return a->promise != b->promise ? ORDER(b->promise, a->promise) : ORDER(a->id, b->id);
}

typedef void group_visitor(struct survey *survey, const struct member *members, size_t count);

/* Groups the usable variables by `key`, the most promising first in each. */
static void visit_groups(struct survey *survey, uint64_t (*key)(const struct survey *, uint32_t),
                         group_visitor *visit) {
    struct member *members = xcalloc(survey->catalog->variable_count, sizeof *members);
    size_t count = 0;
    for (uint32_t v = 0; v < survey->catalog->variable_count; v++)
        if (survey->profiles[v].usable)
            members[count++] = (struct member){key(survey, v), survey->catalog->variables[v].id,
                                               survey->profiles[v].promise, v};
    qsort(members, count, sizeof *members, by_group_then_promise);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && members[end].group == members[begin].group)
            end++;
        visit(survey, members + begin, end - begin);
    }
    free(members);
}

static uint64_t scope_key(const struct survey *survey, uint32_t v) {
    return survey->catalog->variables[v].scope_id;
}

static void weigh_scope(struct survey *survey, const struct member *members, size_t count) {
    double busiest = 0;
    for (size_t i = 0; i < count; i++)
        busiest = fmax(busiest, survey->verdicts[members[i].variable].features.mean_events);
    for (size_t i = 0; i < count; i++) {
        uint32_t v = members[i].variable;
        const struct verdict *verdict = &survey->verdicts[v];
        struct profile *profile = &survey->profiles[v];
        if (verdict->features.nuniq == 1 && !may_change(survey, v))
            continue;
        profile->promise =
            label_promise[verdict->label] * (verdict->features.nuniq == 1 ? 0.3 : 1) *
            declaration_factor(&survey->catalog->variables[v]) *
            influence_factor(survey->catalog, &survey->catalog->variables[v]) *
            memory_factor(verdict, &profile->traits) * index_factor(survey, v, busiest);
    }
}

static uint64_t sequence_key(const struct survey *survey, uint32_t v) {
    return survey->summaries->tallies[v]->fingerprint;
}

/* One value handed on, from a field to a parameter for instance. With few
 * changes seen, the likeness may be chance. */
static void demote_duplicates(struct survey *survey, const struct member *members, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint32_t v = members[i].variable;
        uint32_t values = survey->verdicts[v].features.nuniq;
        if (values > 1)
            survey->profiles[v].promise *= values > 3 ? 0.01 : 0.2;
    }
}

static uint64_t range_key(const struct survey *survey, uint32_t v) {
    const struct features *features = &survey->verdicts[v].features;
    return sp_mix(sp_mix(scope_key(survey, v) + features->least) + features->greatest);
}

/* A saved copy lags behind its original, so only their ranges agree. */
static void demote_saved_copies(struct survey *survey, const struct member *members, size_t count) {
    if (!survey->profiles[members[0].variable].traits.self_updating)
        return;
    for (size_t i = 1; i < count; i++) {
        uint32_t v = members[i].variable;
        if (!survey->profiles[v].traits.self_updating && survey->verdicts[v].features.nuniq > 3)
            survey->profiles[v].promise *= 0.3;
    }
}

static uint64_t likeness_key(const struct survey *survey, uint32_t v) {
    const struct variable *variable = &survey->catalog->variables[v];
    const struct traits *traits = &survey->profiles[v].traits;
    const struct verdict *verdict = &survey->verdicts[v];
    const uint64_t facts[] = {verdict->label,
                              variable->kind,
                              variable->bits,
                              variable->decides,
                              MIN(variable->site_count, 8),
                              traits->self_updating,
                              traits->only_stepped,
                              traits->only_bitwise,
                              (uint64_t)log2(verdict->features.mean_events + 1) / 2};
    uint64_t key = 0;
    for (size_t i = 0; i < ARRAY_LEN(facts); i++)
        key = sp_mix(key + facts[i] + 1);
    return key;
}

/* A program has few state variables. Where hundreds look alike, looking so says little. */
static void demote_crowds(struct survey *survey, const struct member *members, size_t count) {
    for (size_t i = 0; count > CROWD && i < count; i++)
        survey->profiles[members[i].variable].promise *= pow((double)CROWD / (double)count, 0.75);
}

static double context_weight(const struct survey *survey, uint32_t v) {
    const struct variable *variable = &survey->catalog->variables[v];
    const struct features *features = &survey->verdicts[v].features;
    if (features->nuniq > 32 || (!outlives_calls(variable) && variable->site_count < 2))
        return 0;
    double changes = (double)survey->summaries->tallies[v]->motion.changes / features->traces;
    /* Labels matter little here: a key is a mere boolean, or a constant so far. */
    return pow(survey->profiles[v].promise, 0.25) / (1 + changes / 4);
}

void survey_promise(struct survey *survey) {
    visit_groups(survey, scope_key, weigh_scope);
    visit_groups(survey, sequence_key, demote_duplicates);
    visit_groups(survey, range_key, demote_saved_copies);
    visit_groups(survey, likeness_key, demote_crowds);
    for (uint32_t v = 0; v < survey->catalog->variable_count; v++) {
        double *promise = &survey->profiles[v].promise;
        if (*promise == 0)
            continue;
        /* Approaches 1 without losing the order among the best. */
        *promise = fmax(LEAST_PROMISE, tanh(*promise));
        shortlist_offer(survey->contexts, SHORTLIST_CAP, v, context_weight(survey, v));
    }
}
