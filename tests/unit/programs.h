/* programs.h: made-up programs, played into the model of traces.h. In each, a variable's number is
 * also that of its first store site. */
#ifndef TESTS_UNIT_PROGRAMS_H
#define TESTS_UNIT_PROGRAMS_H

#include "tests/unit/traces.h"

/* A walk on a plane. */

enum { X, Y, INDEX, BYTE, KEY, FUEL, FIXED };
static bool stores_both;

static inline void walk(int size) {
    int64_t at[2] = {0}, fuel = store(FUEL, 500);
    store(KEY, 0);
    store(FIXED, 3);
    for (int i = 0; i < size; i++) {
        store(INDEX, i);
        int64_t byte = store(BYTE, roll(256));
        at[byte & 1] += byte & 2 ? 1 : -1;
        if (!(byte & 1) || stores_both)
            store(X, at[X]);
        if (byte & 1 || stores_both)
            store(Y, at[Y]);
        if (byte < 20)
            fuel = store(FUEL, fuel - 1 - byte);
    }
}

static inline void play_walk(bool both) {
    stores_both = both;
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 10);
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 16);
    site(declare(VARIABLE_LOCAL, 1), SITE_STEP, 30);
    site(declare(VARIABLE_LOCAL, 1), SITE_OTHER, 40);
    site(declare(VARIABLE_GLOBAL, 3), SITE_CONSTANT, 60);
    site(declare(VARIABLE_FIELD, 4), SITE_UPDATE, 70);
    site(declare(VARIABLE_LOCAL, 1), SITE_CONSTANT, 80);
    site(KEY, SITE_CONSTANT, 61);
    play(walk);
}

/* A server that refuses most commands, and works longer on those that it accepts. */

enum { COMMAND, WORK, STATUS, PARITY };
static int64_t success;

static inline void serve(int size) {
    for (int i = 0; i < size / 10; i++) {
        store(COMMAND, 7 * roll(12));
        store(STATUS, 0);
        bool valid = roll(5) == 0;
        for (int step = 0; step < (valid ? 20 : 2); step++)
            store(WORK, roll(1000));
        store(STATUS, valid ? success : 500 + roll(3));
        store(PARITY, roll(2));
    }
}

static inline void play_server(int64_t status_of_success) {
    success = status_of_success;
    for (int v = COMMAND; v <= PARITY; v++)
        site(declare(VARIABLE_LOCAL, v), SITE_OTHER, 1);
    model.variables[COMMAND].switched_on = true;
    model.variables[COMMAND].tests = 12;
    model.variables[STATUS].tests = model.variables[PARITY].tests = 1;
    play(serve);
}

/* A protocol with two state machines, which also hashes its input. */

enum { CONNECTION, STREAM, HASH, ROUND, CURSOR };

static inline void converse(int size) {
    uint32_t hash = 0;
    store(CONNECTION, 0);
    store(STREAM, 0);
    for (int i = 0; i < size; i++) {
        store(CURSOR, i + 1);
        for (int round = 0; round < 4; round++) {
            store(ROUND, round);
            hash = store(HASH, hash * 31 + roll(256));
        }
        if (roll(8) == 0)
            store(roll(2) ? CONNECTION : STREAM, roll(6));
    }
}

static inline void play_protocol(void) {
    for (int v = CONNECTION; v <= STREAM; v++) {
        site(declare(VARIABLE_FIELD, v), SITE_OTHER, 1);
        model.variables[v].switched_on = true;
        model.variables[v].tests = v == CONNECTION ? 30 : 15;
        model.variables[v].constants = 12;
    }
    site(declare(VARIABLE_LOCAL, HASH), SITE_UPDATE, 1);
    site(declare(VARIABLE_LOCAL, HASH), SITE_STEP, 2);
    site(declare(VARIABLE_FIELD, CURSOR), SITE_STEP, 1);
    play(converse);
}

/* Ranks all that has been played, into model.ranking. */
static inline const struct profile *profiles(enum rules rules, const bool *unstable,
                                             const bool *allowed) {
    ranking_free(model.ranking);
    model.ranking = ranking_new(model.summaries, verdicts(rules, unstable), allowed);
    return model.ranking->profiles;
}

#endif
