/* Which variables belong together: those declared or stored close to each other. Each keeps its
 * few best partners. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/evidence.h"

struct place {
    uint64_t group, id;
    uint32_t line, variable;
};

static int by_place(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    if (a->group != b->group)
        return ORDER(a->group, b->group);
    return a->line != b->line ? ORDER(a->line, b->line) : ORDER(a->id, b->id);
}

/* Sorts, and drops the copies that inline functions leave. Returns the new count. */
static size_t sort_places(struct place *places, size_t count) {
    qsort(places, count, sizeof *places, by_place);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || by_place(&places[kept - 1], &places[i]) != 0)
            places[kept++] = places[i];
    return kept;
}

void visit_nearby_stores(const struct ranking *ranking,
                         bool (*eligible)(const struct ranking *, uint32_t variable),
                         void (*visit)(void *context, uint32_t a, uint32_t b), void *context) {
    const struct catalog *catalog = ranking->catalog;
    struct place *places = xcalloc(catalog->site_count, sizeof *places);
    size_t count = 0;
    for (uint32_t s = 0; s < catalog->site_count; s++) {
        uint32_t v = variable_of_site(catalog, s);
        if (v != NO_VARIABLE && ranking->summaries->sites[s].executed && eligible(ranking, v))
            places[count++] = (struct place){catalog->sites[s].function_id,
                                             catalog->variables[v].id, catalog->sites[s].line, v};
    }
    count = sort_places(places, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count && j <= i + PARTNER_WINDOW * NEARBY_LINES; j++) {
            if (places[j].group != places[i].group ||
                places[j].line - places[i].line > NEARBY_LINES)
                break;
            if (places[i].variable != places[j].variable)
                visit(context, places[i].variable, places[j].variable);
        }
    free(places);
}

static bool about_equal(double a, double b) {
    return fabs(a - b) <= 1e-9 * fmax(1, fabs(a));
}

bool are_stored_alike(const struct ranking *ranking, uint32_t a, uint32_t b) {
    const struct tally *x = ranking->summaries->tallies[a], *y = ranking->summaries->tallies[b];
    return ranking->verdicts[a].features.nmod == ranking->verdicts[b].features.nmod &&
           x->traces == y->traces && x->event_counts.least == y->event_counts.least &&
           x->event_counts.greatest == y->event_counts.greatest &&
           about_equal(x->events.mean, y->events.mean) &&
           about_equal(x->events.squares, y->events.squares);
}

static bool has_score(const struct ranking *ranking, uint32_t variable) {
    return ranking->profiles[variable].score > 0;
}

/* The coordinates of one position are declared alike and written alike. */
static double likeness(const struct variable *a, const struct variable *b) {
    bool twins = a->scope_id == b->scope_id && a->bits == b->bits && a->site_count == b->site_count;
    return twins ? 1 : DOUBTFUL;
}

static void introduce(struct ranking *ranking, uint32_t a, uint32_t b, double closeness) {
    if (a == b)
        return;
    struct profile *first = &ranking->profiles[a], *second = &ranking->profiles[b];
    /* A partner that scores higher than the variable itself adds nothing to their pair's claim. */
    double ratio = sqrt(second->score / first->score);
    closeness *= likeness(&ranking->catalog->variables[a], &ranking->catalog->variables[b]);
    shortlist_offer(first->partners, PARTNERS_KEPT, b, closeness * fmin(1, ratio));
    shortlist_offer(second->partners, PARTNERS_KEPT, a, closeness * fmin(1, 1 / ratio));
}

static void introduce_nearby_stores(void *ranking, uint32_t a, uint32_t b) {
    introduce(ranking, a, b, 1);
}

static void introduce_declarations(struct ranking *ranking, struct place *places, size_t count) {
    count = sort_places(places, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1;
             j < count && j <= i + PARTNER_WINDOW && places[j].group == places[i].group; j++)
            introduce(ranking, places[i].variable, places[j].variable,
                      places[j].line - places[i].line <= NEARBY_LINES ? 1 : DOUBTFUL);
}

/* The score matters little here: a key is a mere boolean, or a constant so far. */
static double context_weight(const struct ranking *ranking, uint32_t v) {
    const struct variable *variable = &ranking->catalog->variables[v];
    const struct profile *profile = &ranking->profiles[v];
    if (ranking->verdicts[v].features.nuniq > MOST_STATES || variable->sizes ||
        (!outlives_calls(variable) && variable->site_count < 2))
        return 0;
    return sqrt(sqrt(profile->score)) / (1 + profile->traits.changes / SEVERAL);
}

void find_partners(struct ranking *ranking) {
    const struct catalog *catalog = ranking->catalog;
    struct place *places = xcalloc(catalog->variable_count, sizeof *places);
    struct pick positions[LEADERS] = {0};
    size_t count = 0;
    for (uint32_t v = 0; v < catalog->variable_count; v++) {
        const struct variable *variable = &catalog->variables[v];
        if (!has_score(ranking, v))
            continue;
        places[count++] = (struct place){variable->scope_id, variable->id, variable->line, v};
        shortlist_offer(positions, LEADERS, v, ranking->profiles[v].roles[ROLE_POSITION]);
        shortlist_offer(ranking->machines, LEADERS, v, ranking->profiles[v].roles[ROLE_MACHINE]);
        shortlist_offer(ranking->contexts, CONTEXTS_KEPT, v, context_weight(ranking, v));
    }
    for (size_t i = 0; i < count; i++)
        for (int k = 0; k < LEADERS && positions[k].weight > 0; k++)
            introduce(ranking, places[i].variable, positions[k].variable, UNLIKELY);
    introduce_declarations(ranking, places, count);
    visit_nearby_stores(ranking, has_score, introduce_nearby_stores, ranking);
    free(places);
}
