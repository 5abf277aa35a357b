/* traces.h: a made-up target for the classifier's tests. A test declares
 * variables and store sites, plays runs, and reads verdicts and candidates. */
#ifndef TESTS_UNIT_TRACES_H
#define TESTS_UNIT_TRACES_H

#include "sp_abi/cells.h"
#include "sp_base/alloc.h"
#include "sp_classify/rank.h"
#include "tests/unit/unit.h"

#define MAX_VARIABLES 50000
#define MAX_SITES_EACH 8

static struct {
    struct variable variables[MAX_VARIABLES];
    uint32_t site_lists[MAX_VARIABLES][MAX_SITES_EACH];
    struct site sites[MAX_VARIABLES];
    struct sp_trace_event events[MAX_VARIABLES];
    size_t event_count, memory_limit;
    uint64_t random;
    struct catalog catalog;
    struct summaries *summaries;
    struct verdict *verdicts;
    struct ranking *ranking;
} model;

static inline int model_reset(void **state __attribute__((unused))) {
    ranking_free(model.ranking);
    free(model.verdicts);
    summaries_free(model.summaries);
    model.ranking = NULL;
    model.verdicts = NULL;
    model.summaries = NULL;
    model.catalog = (struct catalog){.variables = model.variables, .sites = model.sites};
    model.event_count = model.random = 0;
    model.memory_limit = 64 << 20;
    return 0;
}
#define MODEL_TEST(name) cmocka_unit_test_setup_teardown(name, model_reset, model_reset)

static inline uint32_t declare(enum variable_kind kind, uint64_t scope) {
    uint32_t v = model.catalog.variable_count++;
    model.variables[v] = (struct variable){.id = sp_mix(v + 1),
                                           .scope_id = scope,
                                           .line = v,
                                           .kind = kind,
                                           .bits = 32,
                                           .is_signed = true,
                                           .decides = true,
                                           .sites = model.site_lists[v]};
    return v;
}

/* The site lies in a function named after the variable's scope. */
static inline uint32_t site(uint32_t v, enum site_kind kind, uint32_t line) {
    uint32_t s = model.catalog.site_count++;
    model.sites[s] =
        (struct site){v, line, model.variables[v].scope_id, "file.c", "function", kind};
    model.variables[v].sites[model.variables[v].site_count++] = s;
    return s;
}

static inline int64_t store_in(uint32_t object, uint32_t at_site, int64_t value) {
    model.events[model.event_count++] = (struct sp_trace_event){at_site, object, value};
    return value;
}

static inline int64_t store(uint32_t at_site, int64_t value) {
    return store_in(0, at_site, value);
}

static inline void end_run(size_t input_size) {
    if (!model.summaries)
        model.summaries = summaries_new(&model.catalog, model.memory_limit);
    summaries_add(model.summaries, &(struct trace){model.events, model.event_count, input_size});
    model.event_count = 0;
}

static inline int roll(int sides) {
    return (int)(sp_mix(++model.random) % sides);
}

/* Plays 100 runs, on inputs of 4 to 100 bytes. */
static inline void play(void (*program)(int size)) {
    for (int run = 0; run < 100; run++) {
        int size = 4 + roll(97);
        program(size);
        end_run(size);
    }
}

static inline const struct verdict *verdicts(enum rules rules, const bool *unstable) {
    free(model.verdicts);
    return model.verdicts = classify(model.summaries, unstable, rules);
}

#endif
