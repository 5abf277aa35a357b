/* tuning.h: every number that the ranking of variables and of their feedbacks rests on.
 * Those of the scheduler are in sp_engine/schedule/tuning.h. */
#ifndef SP_CLASSIFY_TUNING_H
#define SP_CLASSIFY_TUNING_H

/* A piece of evidence multiplies a score by one of three factors. A scale this coarse cannot be
 * fitted to one program, and the scheduler corrects errors of this size in a few turns. */
#define DOUBTFUL 0.5
#define UNLIKELY 0.15
#define IMPLAUSIBLE 0.02
/* Evidence that is a part of a whole counts in full from this part on. */
#define ENOUGH 0.5
/* From so many times in a run, a thing is a habit and no accident. A machine passes through several
 * states where an error code holds two, a position moves several times, and a variable that begins
 * anew several times is no state. */
#define SEVERAL 4.0

/* How the scores are shared out among the roles. They add up to 1 if a program has good
 * candidates for every role. */
#define MACHINE_SHARE 0.4
#define COMMAND_SHARE 0.2
#define POSITION_SHARE 0.2
#define RARE_POSITION_SHARE 0.15
#define AMOUNT_SHARE (1 - MACHINE_SHARE - COMMAND_SHARE - POSITION_SHARE - RARE_POSITION_SHARE)
/* What the variables of changed lines take from all those shares. */
#define FAVOURED_SHARE 0.8

/* Within a role, a variable's part is its evidence to this power. Higher powers trust the
 * evidence more. */
#define EVIDENCE_POWER 2
/* Evidence of this size gets half of its role's share if it has no rival. */
#define FAIR_EVIDENCE 0.25

/* A state machine has at most this many states, and a command this many kinds. */
#define MOST_STATES 64
#define MOST_COMMANDS 256
/* A variable with so many tests, and as many constant stores, has evidence 1 as a machine. */
#define USUAL_TESTS 24.0
/* A machine that a smaller part of the traces reach counts for less. */
#define USUAL_REACH 0.25
/* A position that this part of the traces reach is half rare. */
#define RARE_REACH 0.05
/* An extreme that goes exactly with the length of the run multiplies a position's evidence so. */
#define PROGRESS_GAIN 4.0
/* Any counter gets a little further in a longer run, so the correlation is raised to this power. */
#define PROGRESS_POWER 8
/* Above this correlation with the input's size, a variable is a cursor or a length. It must be
 * high, since far positions need long inputs too. */
#define SIZE_CORRELATION 0.98

/* Commands and their statuses. */
#define COMMANDS_EXAMINED 32 /* Each costs a pass over the log of stores. */
/* A status is believed in full if successes take so many doublings more work than failures. */
#define TELLING_DOUBLINGS 2

/* Partners: variables that may be parts of one state. */
#define NEARBY_LINES 6 /* The published distance between related stores. */
#define PARTNERS_KEPT 6
/* The neighbours that each one meets, which keeps this linear. */
#define PARTNER_WINDOW (2 * PARTNERS_KEPT)
/* The best positions meet every variable, and the best machines each other. */
#define LEADERS PARTNERS_KEPT
#define CONTEXTS_KEPT 64

/* Feedbacks. */
#define PAIRS_PER_VARIABLE 3
#define JOINS_PER_WIDENING 8
#define FINE_CELLS 1024 /* In one dimension of a key, as is the next. */
#define COARSE_CELLS 48
#define SHIFT_STEP 4         /* Keys lose this many bits at once, so a plan outlasts a range. */
#define FEW_VALUES 12.0      /* With more, the orders of a variable's values are too many to try. */
#define HISTORY_STEP 2       /* The first depth of a history, and what it grows by. */
#define WIDENING_CELLS 16384 /* A feedback with more cells is not widened. */
#define MOSTLY 0.7           /* A variable with this share of falling steps is minimised first. */

#endif
