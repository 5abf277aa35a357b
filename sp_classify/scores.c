/* Each role has its own evidence, and a fixed share of the scores. Variables compete only within
 * a role. So a parser's many enums cannot bury a position, and where a thousand variables look
 * alike, each gets a thousandth. */
#include <math.h>
#include <string.h>

#include "sp_base/alloc.h"
#include "sp_classify/evidence.h"

struct subject {
    const struct variable *variable;
    const struct features *features;
    const struct traits *traits;
    enum label label;
    double reach; /* The part of all traces that store to it. */
    bool lent;    /* Its address goes to code that we do not see, which may test it. */
};

/* State can only hide a bug if something depends on it. */
static double influence(const struct subject *s) {
    if (s->variable->decides || s->lent)
        return 1;
    return s->variable->handed_on ? DOUBTFUL : IMPLAUSIBLE;
}

/* State is written in one step of the input and read in a later one. A loop index or a hash's
 * local starts again at every call. */
static double lifetime(const struct subject *s) {
    return (s->variable->kind == VARIABLE_PARAMETER ? DOUBTFUL : 1) /
           (1 + s->traits->restarts / SEVERAL);
}

/* Whether its values are names, and not numbers that happen to be few. */
static double namedness(const struct subject *s) {
    double values = s->features->nuniq;
    if (s->variable->enumerator_count)
        return values <= MOST_COMMANDS;
    /* In a word of modes each bit is a name, however many ways there are to combine them. */
    if (s->label == LABEL_FLAGS && s->traits->only_bitwise)
        return 1;
    /* A length may be compared with many constants, as a state is. */
    if (s->variable->sizes)
        return IMPLAUSIBLE;
    if (s->traits->one_value_per_site)
        return s->variable->switched_on ? 1 : DOUBTFUL;
    /* A single store may be that of a setter, which is given the names. */
    return fmax(0, 1 - values / MOST_STATES) * (s->variable->switched_on ? 1
                                                : s->features->nmod == 1 ? DOUBTFUL
                                                                         : UNLIKELY);
}

/* Many places give a machine a named state, and many more ask which one it is in. */
static double machine_evidence(const struct subject *s) {
    const struct variable *variable = s->variable;
    double writers = 1 + MAX(variable->constants, s->features->nmod);
    double readers = UNLIKELY + variable->tests * (1 - variable->unreached);
    double evidence = sqrt(writers * readers) / USUAL_TESTS;
    evidence *= fmin(1, (s->traits->values_in_a_run - DOUBTFUL) / SEVERAL);
    evidence *= outlives_calls(variable) ? 1 : DOUBTFUL * lifetime(s);
    /* What the program neither sets nor advances is a field of a message, which the input sets. */
    evidence *= variable->constants || s->traits->self_updating ? 1 : UNLIKELY;
    /* A machine goes on from one state to another. A tag is given once to each cleared object. */
    if (s->features->max_objects > 1)
        evidence *= fmin(1, UNLIKELY + SEVERAL * s->traits->onward_share);
    /* The tests were counted in the source. They say little if few runs get near them. */
    return evidence * namedness(s) * influence(s) * fmin(1, s->reach / USUAL_REACH);
}

static double mobility(const struct subject *s) {
    if (s->label == LABEL_WALKER || s->label == LABEL_DYNAMIC_COUNTER || s->label == LABEL_FLAGS ||
        s->variable->is_depth || s->traits->only_stepped)
        return 1;
    /* A checksum also feeds on itself and has many values, but is seldom tested for one of them. */
    if (s->label == LABEL_DATA && s->traits->self_updating && s->variable->tests)
        return DOUBTFUL;
    if (s->label == LABEL_DATA || s->label == LABEL_STATIC_COUNTER || s->variable->enumerator_count)
        return IMPLAUSIBLE;
    return s->traits->self_updating || s->lent ? DOUBTFUL : UNLIKELY;
}

/* What the source and a single run can tell. */
static double first_impression(const struct subject *s) {
    const struct traits *traits = s->traits;
    bool is_index = traits->scripted && traits->only_stepped && !traits->has_idle_site;
    bool is_cursor = s->features->mvisc > SIZE_CORRELATION;
    return mobility(s) * influence(s) * (s->variable->is_depth ? 1 : lifetime(s)) *
           (is_index || is_cursor ? IMPLAUSIBLE : 1);
}

/* A position's extreme goes with how long the run survives. Counters that only cycle reach the
 * same extremes in any run. A cursor also gets further in a longer run, but never past the
 * input. */
static double position_evidence(const struct subject *s) {
    const struct traits *traits = s->traits;
    return first_impression(s) * (traits->peak_varies || traits->trough_varies ? 1 : UNLIKELY) *
           fmin(1, (DOUBTFUL + traits->changes) / SEVERAL) *
           (1 + traits->outruns_input * PROGRESS_GAIN * pow(traits->progress, PROGRESS_POWER));
}

/* Few traces get past a large parser, and those show little of what lies behind it. Such variables
 * would lose to the parser's own, so they have a share to themselves. */
static double rare_position_evidence(const struct subject *s) {
    double seen_moving = s->reach * (s->traits->changes > 0 ? fmin(1, s->traits->changes) : 1);
    return sqrt(first_impression(s)) / (1 + pow(seen_moving / RARE_REACH, 2));
}

static double amount_evidence(const struct subject *s) {
    if (s->features->nuniq <= MOST_STATES && !s->variable->sizes)
        return 0;
    return (s->variable->sizes ? 1 : DOUBTFUL * influence(s)) / sqrt(s->features->mean_events) *
           (s->features->mvisc > SIZE_CORRELATION || s->traits->only_stepped ? IMPLAUSIBLE : 1);
}

/* One value so far, but the code or the traces show that there is more to it. */
static bool may_change(const struct ranking *ranking, const struct subject *s) {
    bool set_in_some_runs =
        outlives_calls(s->variable) && s->features->traces < ranking->summaries->trace_count;
    return s->traits->self_updating || s->traits->has_idle_site || set_in_some_runs;
}

/* Contests are the roles, and one more for positions that are rarely reached. */
enum { RARE_POSITION = ROLES, CONTESTS };

struct entrant {
    uint64_t id;
    double score, parts[CONTESTS];
    struct profile *profile;
};

/* Returns false if the variable cannot change. */
static bool weigh(struct ranking *ranking, uint32_t v, struct entrant *entrant) {
    struct profile *profile = &ranking->profiles[v];
    struct subject s = {&ranking->catalog->variables[v], &ranking->verdicts[v].features,
                        &profile->traits, ranking->verdicts[v].label, .lent = false};
    if (!profile->usable || (s.features->nuniq == 1 && !may_change(ranking, &s)))
        return false;
    s.reach = (double)s.features->traces / ranking->summaries->trace_count;
    /* A field is also read back when its struct is copied or cleared, which says nothing. */
    for (uint32_t i = 0; i < s.variable->site_count && s.variable->kind != VARIABLE_FIELD; i++)
        s.lent |= ranking->catalog->sites[s.variable->sites[i]].kind == SITE_INDIRECT;
    *entrant = (struct entrant){.id = s.variable->id,
                                .parts = {[ROLE_MACHINE] = machine_evidence(&s),
                                          [ROLE_COMMAND] = profile->roles[ROLE_COMMAND],
                                          [ROLE_POSITION] = position_evidence(&s),
                                          [ROLE_AMOUNT] = amount_evidence(&s),
                                          [RARE_POSITION] = rare_position_evidence(&s)},
                                .profile = profile};
    return true;
}

static int by_score(const void *left, const void *right) {
    const struct entrant *a = left, *b = right;
    return a->score != b->score ? ORDER(b->score, a->score) : ORDER(a->id, b->id);
}

static void sort_by_parts(struct entrant *entrants, size_t count) {
    for (size_t i = 0; i < count; i++) {
        entrants[i].score = 0;
        for (int contest = 0; contest < CONTESTS; contest++)
            entrants[i].score += entrants[i].parts[contest];
    }
    qsort(entrants, count, sizeof *entrants, by_score);
}

static void share_out(struct entrant *entrants, size_t count, int contest, double share) {
    double total = pow(FAIR_EVIDENCE, EVIDENCE_POWER);
    for (size_t i = 0; i < count; i++)
        total += entrants[i].parts[contest] = pow(entrants[i].parts[contest], EVIDENCE_POWER);
    for (size_t i = 0; i < count; i++)
        entrants[i].parts[contest] *= share / total;
}

void score_variables(struct ranking *ranking) {
    static const double shares[CONTESTS] = {MACHINE_SHARE, COMMAND_SHARE, POSITION_SHARE,
                                            AMOUNT_SHARE, RARE_POSITION_SHARE};
    struct entrant *entrants = xcalloc(ranking->catalog->variable_count, sizeof *entrants);
    size_t count = 0;
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++)
        count += weigh(ranking, v, &entrants[count]);
    for (int contest = 0; contest < CONTESTS; contest++)
        share_out(entrants, count, contest, shares[contest]);
    sort_by_parts(entrants, count);
    for (size_t i = 0; i < count; i++) {
        struct profile *profile = entrants[i].profile;
        memcpy(profile->roles, entrants[i].parts, sizeof profile->roles);
        profile->roles[ROLE_POSITION] += entrants[i].parts[RARE_POSITION];
        profile->score = entrants[i].score;
        profile->rank = i + 1;
    }
    free(entrants);
}
