/* simulation.h: the scheduler of feedbacks on a made-up clock, with no target. A test gives each
 * variable a score and a behaviour, lets time pass, and reads who got it. */
#ifndef TESTS_UNIT_SIMULATION_H
#define TESTS_UNIT_SIMULATION_H

#include "sp_base/alloc.h"
#include "sp_engine/schedule/tuning.h"
#include "sp_engine/state/scheduler.h"
#include "tests/unit/unit.h"

#include <string.h>

#define MAX_VARIABLES 8300
#define MINUTE (60 * NS_PER_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define ONLY_SETS (1U << FEEDBACK_SET)

/* The part of a feedback's runs that advance it. */
#define DRY 0.0
#define STEADY 0.005
#define CHECKSUM 0.9

static struct {
    struct variable variables[MAX_VARIABLES];
    struct verdict verdicts[MAX_VARIABLES];
    struct profile profiles[MAX_VARIABLES];
    struct behaviour {
        double rate;
        double next_growth; /* Of the coverage, in its next turn only. */
        uint64_t spent_ns;
    } of[MAX_VARIABLES];
    struct catalog catalog;
    struct ranking ranking;
    struct candidates *candidates;
    struct feedbacks *feedbacks;
    struct scheduler *scheduler;
    uint64_t now_ns, run_ns;
} world;

static inline int world_reset(void **state __attribute__((unused))) {
    scheduler_free(world.scheduler);
    feedbacks_free(world.feedbacks);
    candidates_free(world.candidates);
    memset(&world, 0, sizeof world);
    world.catalog.variables = world.variables;
    world.ranking = (struct ranking){
        .catalog = &world.catalog, .verdicts = world.verdicts, .profiles = world.profiles};
    world.run_ns = 4000;
    return 0;
}
#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, world_reset, world_reset)

static inline void set_score(uint32_t v, double score) {
    world.profiles[v] =
        (struct profile){.usable = true, .roles[ROLE_MACHINE] = score, .score = score};
}

static inline uint32_t add_variable(double score, double rate) {
    uint32_t v = world.catalog.variable_count++;
    world.variables[v] = (struct variable){.id = sp_mix(v + 1), .name = "state"};
    world.verdicts[v] = (struct verdict){.label = LABEL_ENUM, .features.nuniq = 6};
    world.of[v].rate = rate;
    set_score(v, score);
    return v;
}

static inline void begin(unsigned kinds) {
    world.feedbacks = feedbacks_new(1 << 20);
    world.scheduler = scheduler_new(world.feedbacks, kinds);
    world.candidates =
        candidates_new(&world.ranking, &(struct candidates_request){.kinds = ALL_FEEDBACK_KINDS});
    scheduler_follow(world.scheduler, world.candidates);
}

/* A turn is a whole number of rounds, as a real one is. */
static inline struct feedback *take_turn(uint64_t budget_ns) {
    struct feedback *feedback = scheduler_pick(world.scheduler, world.now_ns);
    assert_non_null(feedback);
    uint64_t round_ns = ROUND_MUTANTS * world.run_ns;
    uint64_t rounds =
        (scheduler_turn_ns(world.scheduler, feedback, budget_ns) + round_ns - 1) / round_ns;
    struct outcome outcome = {.ns = rounds * round_ns, .runs = rounds * ROUND_MUTANTS};
    struct harvest harvest = {0};
    if (!feedback_is_annotated(feedback)) {
        struct behaviour *behaviour = &world.of[feedback->variables[0]];
        const struct account *account = &feedback->account;
        double due = behaviour->rate * (double)(account->executions + outcome.runs);
        harvest.advances = MAX(due - (double)account->advances, 0);
        outcome.growth = behaviour->next_growth;
        outcome.edges = outcome.growth > 0;
        behaviour->next_growth = 0;
        behaviour->spent_ns += outcome.ns;
    }
    world.now_ns += outcome.ns;
    scheduler_charge(world.scheduler, feedback, outcome, harvest, world.now_ns);
    return feedback;
}

/* Afterwards each behaviour's `spent_ns` is the time that it got in this call. */
static inline void run_until(uint64_t end_ns) {
    for (uint32_t v = 0; v < world.catalog.variable_count; v++)
        world.of[v].spent_ns = 0;
    while (world.now_ns < end_ns)
        take_turn(arms_turn_ns(world.now_ns));
}

#endif
