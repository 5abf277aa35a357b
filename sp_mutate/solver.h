/* solver.h: turns the compares that a run logged into edits that may flip them:
 * where an operand appears in the input, the other operand is written over it.
 * After "REDQUEEN: Fuzzing with Input-to-State Correspondence".
 *
 * The solver remembers what it has tried on earlier inputs, and spends most on
 * what is new. Logs are untrusted. Nothing is allocated after solver_new(). */
#ifndef SP_MUTATE_SOLVER_H
#define SP_MUTATE_SOLVER_H

#include "sp_mutate/patch.h"
#include "sp_mutate/side.h"
#include "sp_mutate/sizing.h"
#include "sp_mutate/tokens.h"

#define SOLVER_PATCH_LIMIT 4096
#define SOLVER_HOT_LIMIT 256
#define SOLVER_SUSPECT_LIMIT 64
#define SOLVER_RIDDLE_LIMIT 8
#define SOLVER_EFFORT_LIMIT 16

struct study {
    struct patch patches[SOLVER_PATCH_LIMIT]; /* The likeliest first. */
    size_t patch_count;
    size_t unclear_count;           /* New goals whose bytes colouring may reveal. */
    uint32_t hot[SOLVER_HOT_LIMIT]; /* Offsets of compared bytes. */
    size_t hot_count;
    struct length_suspect suspects[SOLVER_SUSPECT_LIMIT];
    size_t suspect_count;
    /* Goals of the plain run that colouring moved, and no rule explains; see descent.h. */
    struct side riddles[SOLVER_RIDDLE_LIMIT];
    size_t riddle_count;
};

struct solver;

/* Adds to `learnt`, unless that is NULL, the values that input bytes are compared
 * with. Returns NULL if memory is short. */
struct solver *solver_new(struct tokens *learnt, uint64_t seed);
void solver_free(struct solver *solver); /* Accepts NULL. */

/* `effort`, from 1, says how readily known goals are tried again. The result
 * lasts until the next study. */
const struct study *solver_study(struct solver *solver, struct logged_run run, uint32_t effort);

/* Takes up the unclear goals of the last study, which was of `plain`, with a run
 * of the same input after colouring. Only the patches and riddles of the result are new. */
const struct study *solver_study_coloured(struct solver *solver, struct logged_run plain,
                                          struct logged_run coloured);

/* Says that a patch brought new coverage, so that its compare is worth more attempts. */
void solver_note_find(struct solver *solver, const struct patch *patch);

/* Says that only the first `tried` patches of the last study were run. Goals that had none of
 * those get their attempt back. */
void solver_note_cut(struct solver *solver, size_t tried);

/* Says that a riddle has been worked on, so that it is not posed for ever. */
void solver_note_descent(struct solver *solver, const struct side *riddle);

/* `run` is of an input that `patch` made. If the patch worked and the target went
 * straight on to a compare that belongs with it, such as the next letter of a
 * word, turns it into the patch for that one. Coverage rarely shows such steps. */
bool solver_follow(struct solver *solver, struct logged_run run, struct patch *patch);

#endif
