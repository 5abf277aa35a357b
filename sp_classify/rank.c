#include <string.h>

#include "sp_base/alloc.h"
#include "sp_classify/proposals.h"

struct ranking {
    struct survey survey;
    struct proposals proposals;
    bool widens; /* The baselines do not. */
};

const char *feedback_kind_name(enum feedback_kind kind) {
    static const char *const names[FEEDBACK_KINDS] = {
        [FEEDBACK_PERM] = "perm", [FEEDBACK_MAX] = "max", [FEEDBACK_RVMF] = "rvmf",
        [FEEDBACK_RVCF] = "rvcf", [FEEDBACK_SET] = "set",
    };
    return names[kind];
}

struct ranking *ranking_new(const struct summaries *summaries, const struct verdict *verdicts,
                            const struct rank_request *request) {
    const struct catalog *catalog = summaries->catalog;
    struct ranking *ranking = xcalloc(1, sizeof *ranking);
    struct survey *survey = &ranking->survey;
    *survey = (struct survey){
        .summaries = summaries,
        .catalog = catalog,
        .verdicts = verdicts,
        .profiles = xcalloc(catalog->variable_count, sizeof(struct profile)),
    };
    for (uint32_t v = 0; v < catalog->variable_count; v++)
        if (summaries->tallies[v] && verdicts[v].label != LABEL_UNSTABLE &&
            (!request->allowed || request->allowed[v]))
            survey->profiles[v] =
                (struct profile){.usable = true, .traits = measure_traits(summaries, v)};

    ranking->proposals = (struct proposals){.survey = survey, .kinds = request->kinds};
    if (request->random) {
        propose_at_random(&ranking->proposals, request->seed);
    } else if (request->rules == RULES_PAPER) {
        propose_as_published(&ranking->proposals);
    } else {
        survey_promise(survey);
        survey_neighbours(survey);
        propose_by_evidence(&ranking->proposals);
        ranking->widens = true;
    }
    proposals_finish(&ranking->proposals);
    return ranking;
}

void ranking_free(struct ranking *ranking) {
    if (!ranking)
        return;
    free(ranking->survey.profiles);
    free(ranking->proposals.candidates);
    free(ranking);
}

size_t ranking_candidates(const struct ranking *ranking, const struct candidate **candidates) {
    *candidates = ranking->proposals.candidates;
    return ranking->proposals.count;
}

size_t ranking_widen(const struct ranking *ranking, const struct candidate *saturated,
                     size_t cell_count, struct candidate *wider, size_t capacity) {
    if (!ranking->widens)
        return 0;
    struct proposals proposals = {.survey = &ranking->survey, .kinds = ranking->proposals.kinds};
    propose_wider(&proposals, saturated, cell_count);
    proposals_finish(&proposals);
    size_t count = MIN(capacity, proposals.count);
    if (count)
        memcpy(wider, proposals.candidates, count * sizeof *wider);
    free(proposals.candidates);
    return count;
}
