#include "sp_base/alloc.h"
#include "sp_classify/evidence.h"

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

const char *profile_role(const struct profile *profile) {
    static const char *const names[ROLES] = {"machine", "command", "position", "amount"};
    int best = 0;
    for (int role = 1; role < ROLES; role++)
        best = profile->roles[role] > profile->roles[best] ? role : best;
    return profile->score > 0 ? names[best] : "none";
}

struct ranking *ranking_new(const struct summaries *summaries, const struct verdict *verdicts,
                            const bool *allowed) {
    const struct catalog *catalog = summaries->catalog;
    struct ranking *ranking = xcalloc(1, sizeof *ranking);
    *ranking = (struct ranking){
        .summaries = summaries,
        .catalog = catalog,
        .verdicts = verdicts,
        .profiles = xcalloc(catalog->variable_count, sizeof(struct profile)),
    };
    for (uint32_t v = 0; v < catalog->variable_count; v++)
        if (summaries->tallies[v] && verdicts[v].label != LABEL_UNSTABLE &&
            (!allowed || allowed[v]))
            ranking->profiles[v] =
                (struct profile){.usable = true, .traits = measure_traits(summaries, v)};
    find_commands(ranking);
    score_variables(ranking);
    find_partners(ranking);
    return ranking;
}

static double weight_of(const struct ranking *ranking, const float *weights, uint32_t v) {
    return ranking->profiles[v].usable && ranking->verdicts[v].features.nuniq > 1 ? weights[v] : 0;
}

void ranking_favour(struct ranking *ranking, const float *weights) {
    double total = 0;
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++)
        total += weight_of(ranking, weights, v);
    for (uint32_t v = 0; total > 0 && v < ranking->catalog->variable_count; v++) {
        struct profile *profile = &ranking->profiles[v];
        double gift = FAVOURED_SHARE * weight_of(ranking, weights, v) / total;
        for (int role = 0; role < ROLES; role++)
            profile->roles[role] *= 1 - FAVOURED_SHARE;
        /* Each of a name's values is worth reaching; of a number's, the extremes. */
        bool is_name =
            ranking->verdicts[v].label == LABEL_ENUM || ranking->verdicts[v].label == LABEL_FLAGS;
        profile->roles[is_name ? ROLE_MACHINE : ROLE_AMOUNT] += gift;
        profile->score = profile->score * (1 - FAVOURED_SHARE) + gift;
    }
}

void ranking_free(struct ranking *ranking) {
    if (ranking)
        free(ranking->profiles);
    free(ranking);
}
