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

void ranking_free(struct ranking *ranking) {
    if (ranking)
        free(ranking->profiles);
    free(ranking);
}
