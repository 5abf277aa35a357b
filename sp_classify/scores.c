/* Each role has its own evidence, and a fixed share of the scores. Variables compete only within
 * a role. So a parser's many enums cannot bury a position, and where a thousand variables look
 * alike, each gets a thousandth. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/evidence.h"

struct subject {
    const struct variable *variable;
    const struct features *features;
    const struct traits *traits;
    enum label label;
    bool lent; /* Its address goes to code that we do not see, which may test it. */
};

/* State can only hide a bug if something depends on it. */
static double influence(const struct subject *s) {
    if (s->variable->decides)
        return 1;
    /* A field also looks lent when its whole struct is copied or cleared. */
    if (s->variable->handed_on || (s->lent && s->variable->kind != VARIABLE_FIELD))
        return DOUBTFUL;
    return s->lent ? UNLIKELY : IMPLAUSIBLE;
}

/* State is written in one step of the input and read in a later one. A loop index or a hash's
 * local starts again at every call. */
static double lifetime(const struct subject *s) {
    return 1 / (1 + s->traits->restarts / USUAL_RESTARTS);
}

/* Many places give a machine a named state, and many more ask which one it is in. */
static double machine_evidence(const struct subject *s) {
    const struct variable *variable = s->variable;
    if (s->features->nuniq > MOST_STATES)
        return 0;
    double writers = 1 + MAX(variable->constants, s->features->nmod);
    double evidence = sqrt(writers * (UNLIKELY + variable->tests)) / USUAL_TESTS;
    evidence *= fmin(1, (s->traits->values_in_a_run - DOUBTFUL) / USUAL_STATES_IN_A_RUN);
    evidence *= outlives_calls(variable) ? 1 : DOUBTFUL * lifetime(s);
    /* Its values are names, and not numbers that happen to be few: each store has its own, or a
     * setter is given them. */
    if (!variable->enumerator_count && !variable->switched_on)
        evidence *= s->traits->one_value_per_site || s->features->nmod == 1 ? DOUBTFUL : UNLIKELY;
    return evidence * influence(s) * (s->traits->same_every_run ? IMPLAUSIBLE : 1);
}

static double mobility(const struct subject *s) {
    if (s->label == LABEL_WALKER || s->label == LABEL_DYNAMIC_COUNTER || s->label == LABEL_FLAGS ||
        s->variable->is_depth)
        return 1;
    if (s->label == LABEL_DATA || s->label == LABEL_STATIC_COUNTER)
        return IMPLAUSIBLE;
    return s->traits->self_updating ? DOUBTFUL : UNLIKELY;
}

/* A position's extreme goes with how long the run survives. Counters that only cycle reach the
 * same extremes in any run. */
static double position_evidence(const struct subject *s) {
    const struct traits *traits = s->traits;
    double evidence = mobility(s) * influence(s) * (s->variable->is_depth ? 1 : lifetime(s));
    if (s->features->mvisc > SIZE_CORRELATION || (traits->scripted && traits->only_stepped))
        return evidence * IMPLAUSIBLE;
    evidence *= traits->peak_varies || traits->trough_varies ? 1 : UNLIKELY;
    evidence *= s->features->nuniq > 2 ? 1 : DOUBTFUL;
    return evidence * (1 + PROGRESS_GAIN * pow(traits->progress, 4));
}

static double amount_evidence(const struct subject *s) {
    if (s->features->nuniq <= MOST_STATES && !s->variable->sizes)
        return 0;
    return (s->variable->sizes ? 1 : DOUBTFUL * influence(s)) / sqrt(s->features->mean_events) *
           (s->features->mvisc > SIZE_CORRELATION ? UNLIKELY : 1);
}

/* One value so far, but the code or the traces show that there is more to it. */
static bool may_change(const struct ranking *ranking, const struct subject *s) {
    bool set_in_some_runs =
        outlives_calls(s->variable) && s->features->traces < ranking->summaries->trace_count;
    return s->traits->self_updating || s->traits->has_idle_site || set_in_some_runs;
}

/* Returns false if the variable cannot change. */
static bool weigh(struct ranking *ranking, uint32_t v) {
    struct profile *profile = &ranking->profiles[v];
    struct subject s = {&ranking->catalog->variables[v], &ranking->verdicts[v].features,
                        &profile->traits, ranking->verdicts[v].label, false};
    if (!profile->usable || (s.features->nuniq == 1 && !may_change(ranking, &s)))
        return false;
    for (uint32_t i = 0; i < s.variable->site_count; i++)
        s.lent |= ranking->catalog->sites[s.variable->sites[i]].kind == SITE_INDIRECT;
    profile->roles[ROLE_MACHINE] = machine_evidence(&s);
    profile->roles[ROLE_POSITION] = position_evidence(&s);
    profile->roles[ROLE_AMOUNT] = amount_evidence(&s);
    return true;
}

struct entrant {
    uint64_t group, id;
    double score;
    struct profile *profile;
};

static int by_group_then_score(const void *left, const void *right) {
    const struct entrant *a = left, *b = right;
    if (a->group != b->group)
        return ORDER(a->group, b->group);
    return a->score != b->score ? ORDER(b->score, a->score) : ORDER(a->id, b->id);
}

static void sort_by_roles(struct entrant *entrants, size_t count) {
    for (size_t i = 0; i < count; i++) {
        entrants[i].score = 0;
        for (int role = 0; role < ROLES; role++)
            entrants[i].score += entrants[i].profile->roles[role];
    }
    qsort(entrants, count, sizeof *entrants, by_group_then_score);
}

/* A value that is handed on, from a field to a parameter for instance, needs only one feedback.
 * A group holds the variables that took the same values in the same order. */
static void demote_copies(struct entrant *entrants, size_t count) {
    sort_by_roles(entrants, count);
    for (size_t i = 1; i < count; i++)
        for (int role = 0; role < ROLES && entrants[i].group == entrants[i - 1].group; role++)
            entrants[i].profile->roles[role] *= UNLIKELY;
}

static void share_out(struct entrant *entrants, size_t count, enum role role, double share) {
    double total = pow(FAIR_EVIDENCE, EVIDENCE_POWER);
    for (size_t i = 0; i < count; i++) {
        double *part = &entrants[i].profile->roles[role];
        total += *part = pow(*part, EVIDENCE_POWER);
    }
    for (size_t i = 0; i < count; i++) {
        double *part = &entrants[i].profile->roles[role];
        *part = share * (*part / total + (*part > 0) * FLOOR_SHARE / (double)count);
    }
}

void score_variables(struct ranking *ranking) {
    static const double shares[ROLES] = {MACHINE_SHARE, COMMAND_SHARE, POSITION_SHARE,
                                         AMOUNT_SHARE};
    struct entrant *entrants = xcalloc(ranking->catalog->variable_count, sizeof *entrants);
    size_t count = 0;
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++)
        if (weigh(ranking, v))
            entrants[count++] =
                (struct entrant){ranking->summaries->tallies[v]->fingerprint,
                                 ranking->catalog->variables[v].id, 0, &ranking->profiles[v]};
    demote_copies(entrants, count);
    for (int role = 0; role < ROLES; role++)
        share_out(entrants, count, role, shares[role]);
    for (size_t i = 0; i < count; i++)
        entrants[i].group = 0;
    sort_by_roles(entrants, count);
    for (size_t i = 0; i < count; i++) {
        entrants[i].profile->score = entrants[i].score;
        entrants[i].profile->rank = i + 1;
    }
    free(entrants);
}
