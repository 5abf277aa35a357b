/* Which variables belong together: those of one scope, and those stored close
 * to each other in the source or in time. Each keeps its few best partners. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/survey.h"

#define WINDOW 12       /* How many of those that follow it a declaration or store meets. */
#define SCOPE_LEADERS 4 /* A scope's best, which meet all of its variables. */
#define RECENT 3        /* How many of the variables stored before it a store meets. */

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

void visit_nearby_stores(const struct survey *survey,
                         bool (*eligible)(const struct survey *, uint32_t variable),
                         void (*visit)(void *context, uint32_t a, uint32_t b), void *context) {
    const struct catalog *catalog = survey->catalog;
    struct place *places = xcalloc(catalog->site_count, sizeof *places);
    size_t count = 0;
    for (uint32_t s = 0; s < catalog->site_count; s++) {
        uint32_t v = variable_of_site(catalog, s);
        if (v != NO_VARIABLE && survey->summaries->sites[s].executed && eligible(survey, v))
            places[count++] = (struct place){catalog->sites[s].function_id,
                                             catalog->variables[v].id, catalog->sites[s].line, v};
    }
    count = sort_places(places, count);
    for (size_t i = 0; i < count; i++)
        for (size_t j = i + 1; j < count && j <= i + 4 * WINDOW; j++) {
            if (places[j].group != places[i].group ||
                places[j].line - places[i].line > NEARBY_LINES)
                break;
            if (places[i].variable != places[j].variable)
                visit(context, places[i].variable, places[j].variable);
        }
    free(places);
}

static bool is_promising(const struct survey *survey, uint32_t variable) {
    return survey->profiles[variable].promise > 0;
}

/* Coordinates are declared alike and written alike. */
static double likeness(const struct survey *survey, uint32_t a, uint32_t b) {
    const struct variable *first = &survey->catalog->variables[a];
    const struct variable *second = &survey->catalog->variables[b];
    bool same_type = first->bits == second->bits && first->is_signed == second->is_signed;
    return (same_type ? 1 : 0.7) * (first->site_count == second->site_count ? 1 : 0.8) *
           (first->scope_id == second->scope_id ? 1 : 0.7);
}

static void introduce(struct survey *survey, uint32_t a, uint32_t b, double closeness) {
    if (a == b)
        return;
    struct profile *first = &survey->profiles[a], *second = &survey->profiles[b];
    closeness *= likeness(survey, a, b);
    /* The root keeps a close partner of little promise ahead of a distant one of more. */
    shortlist_offer(first->neighbours, NEIGHBOUR_CAP, b, closeness * sqrt(second->promise));
    shortlist_offer(second->neighbours, NEIGHBOUR_CAP, a, closeness * sqrt(first->promise));
}

static void introduce_nearby_stores(void *survey, uint32_t a, uint32_t b) {
    introduce(survey, a, b, 0.8);
}

static void introduce_scope(struct survey *survey, const struct place *places, size_t count) {
    struct pick leaders[SCOPE_LEADERS] = {0};
    for (size_t i = 0; i < count; i++)
        shortlist_offer(leaders, SCOPE_LEADERS, places[i].variable,
                        survey->profiles[places[i].variable].promise);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && j <= i + WINDOW; j++) {
            uint32_t lines = MIN(places[j].line - places[i].line, 10);
            introduce(survey, places[i].variable, places[j].variable, 1 - 0.05 * lines);
        }
        for (size_t j = 0; j < SCOPE_LEADERS && leaders[j].weight > 0; j++)
            introduce(survey, places[i].variable, leaders[j].variable, 0.45);
    }
}

static void introduce_scopes(struct survey *survey) {
    const struct catalog *catalog = survey->catalog;
    struct place *places = xcalloc(catalog->variable_count, sizeof *places);
    size_t count = 0;
    for (uint32_t v = 0; v < catalog->variable_count; v++) {
        const struct variable *variable = &catalog->variables[v];
        if (is_promising(survey, v))
            places[count++] = (struct place){variable->scope_id, variable->id, variable->line, v};
    }
    count = sort_places(places, count);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && places[end].group == places[begin].group)
            end++;
        introduce_scope(survey, places + begin, end - begin);
    }
    free(places);
}

/* Variables of little promise are passed over, so that they part no others. */
static void introduce_successors(struct survey *survey) {
    const struct store_log *log = &survey->summaries->log;
    uint32_t recent[RECENT];
    size_t count = 0;
    for (size_t i = 0; i < log->count; i++) {
        uint32_t v = log->stores[i].variable;
        if (v == END_OF_TRACE)
            count = 0;
        if (v == END_OF_TRACE || survey->profiles[v].promise < 0.05)
            continue;
        size_t known = MIN(count, RECENT), at = 0;
        while (at < known && recent[at] != v)
            at++;
        if (at < known)
            continue;
        for (at = 0; at < known; at++)
            introduce(survey, recent[at], v, 0.5);
        recent[count++ % RECENT] = v;
    }
}

void survey_neighbours(struct survey *survey) {
    introduce_scopes(survey);
    visit_nearby_stores(survey, is_promising, introduce_nearby_stores, survey);
    introduce_successors(survey);
}
