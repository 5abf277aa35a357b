/* tuning.h: every number that the ranking of variables and of their feedbacks rests on.
 * Those of the scheduler are in sp_engine/schedule/tuning.h. */
#ifndef SP_CLASSIFY_TUNING_H
#define SP_CLASSIFY_TUNING_H

/* A piece of evidence multiplies a score by one of three factors. A scale this coarse cannot be
 * fitted to one program, and the scheduler corrects errors of this size in a few turns. */
#define DOUBTFUL 0.5
#define UNLIKELY 0.15
#define IMPLAUSIBLE 0.02

/* How the scores are shared out among the roles. They add up to 1 if a program has good
 * candidates for every role. */
#define MACHINE_SHARE 0.4
#define COMMAND_SHARE 0.2
#define POSITION_SHARE 0.2
#define RARE_POSITION_SHARE 0.15
#define AMOUNT_SHARE 0.05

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
/* A run that passes through so many values shows a machine at work. Error codes hold two. */
#define USUAL_STATES_IN_A_RUN 4.0
/* A machine that a smaller part of the traces reach counts for less. */
#define USUAL_REACH 0.25
/* A variable that begins anew this often in a run keeps half of its evidence. */
#define USUAL_RESTARTS 4.0
/* A position that moves less often in a run counts for less. */
#define USUAL_MOVES 4.0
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
#define COMMANDS_EXAMINED 32    /* Each costs a pass over the log of stores. */
#define USUAL_COMMAND_KINDS 8.0 /* Fewer kinds count for less. */
#define USUAL_MESSAGES 32.0     /* In one run. A variable stored more often is no command. */
#define LEAST_STEPS 4           /* Fewer steps say nothing of a status. */
#define STATUS_PRESENCE 0.6     /* The part of the steps that must store it. */

/* Partners: variables that may be parts of one state. */
#define NEARBY_LINES 6 /* The published distance between related stores. */
#define PARTNERS_KEPT 6
#define PARTNER_WINDOW                                                                             \
    12            /* Declarations or stores that each one meets, which keeps this linear.          \
                   */
#define LEADERS 6 /* The best positions meet every variable, and the best machines each other. */
#define CONTEXTS_KEPT 64
#define USUAL_CONTEXT_CHANGES 4.0 /* In one run, of a key or a level. */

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
#define RANDOM_CANDIDATES 16 /* In each epoch of the random control. */

#endif
