/* tuning.h: every number that divides the time. Those that rank variables are in
 * sp_classify/tuning.h. */
#ifndef SP_ENGINE_SCHEDULE_TUNING_H
#define SP_ENGINE_SCHEDULE_TUNING_H

#include "sp_base/monotonic.h"

/* The estimator (arms.h, account.h) */

/* What happened at a part p of the way to now counts p to this power. So "recent" is about the last
 * quarter, of a minute or of a month. */
#define RECENCY_POWER 3
/* Finds that raise coverage by one part in this many earn as much time as all beliefs together.
 * Higher values favour whatever finds edges now over state that may pay later. */
#define PAY_PER_GROWTH 250.0
/* All arms that can run share this much equally, so that each is tried in the end. */
#define FLOOR_SHARE 0.02
/* A new hit count is this much of a new edge. */
#define COUNT_PAY 0.015
/* The part of its prior that a feedback keeps when it has stopped growing. Deep state can stand
 * still for long, but time that goes to a trivial variable is lost. */
#define LEAST_VIGOUR 0.1
/* A new feedback counts as having made so many advances in so many runs. */
#define ASSUMED_ADVANCES 2.0
#define ASSUMED_RUNS 512.0
/* Growth counts half if this part of all mutants advance, as they do for a checksum. */
#define EASY_RATE 0.15
/* It also counts half if an extreme rises by so many bytes of input at a time, as a cursor does. */
#define LONG_STRIDE 64.0
/* And after so many advances, since a pool of mere data never runs dry. Real state can be as large,
 * so this doubt stops at so many times that number. */
#define MANY_ADVANCES 2048.0
#define MOST_SIZE_DOUBT 3.0
/* Advances that each build on the last are what no other stage can make. Growth counts up to so
 * many times more for them. It gets half of that when the longest chain, times its part of all
 * advances, has this length. */
#define DEPTH_GAIN 3.0
#define LONG_CHAIN 12.0
/* Beliefs are raised to these powers, so that a handful of variables get most of the time. One
 * variable's feedbacks mostly push the same way, so there the best should get still more. */
#define VARIABLE_POWER 1.5
#define SIBLING_POWER 2
/* A feedback that another instance is trying gets this much of its belief here. */
#define ELSEWHERE_BELIEF 0.06

/* Beliefs in the stages. They decide alone once no stage finds edges. */

#define HAVOC_BELIEF 0.2
#define STATE_BELIEF 0.7
#define GRAFT_BELIEF 0.1
#define SPLICE_BELIEF 0.1
#define HAZARD_BELIEF 0.06
/* Edges have stalled if they grew by less than one part in so many, while the run grew by one part
 * in so many. */
#define STALL_GROWTH 50
#define STALL_PART 4
/* Against all inferred variables, whose scores add up to 1: a person's word outranks our guess. */
#define ANNOTATION_PRIOR 16.0

/* Turns */

/* The shortest turn hides the cost of arming probes and waking the target. */
#define LEAST_TURN_NS NS_PER_MS
/* Later turns last this part of the run so far, up to a limit that keeps the screen lively. */
#define TURNS_PER_RUN 20000
#define LONGEST_TURN_NS (200 * NS_PER_MS)
/* So much fuzzing must follow each small chore, which keeps chores to about a tenth of the time. A
 * chore is to weigh one variable, tell the target of one cell, or take a step in ranking entries.
 */
#define NS_PER_CHORE 100
#define HAZARD_TURN_NS (8 * NS_PER_MS) /* Its cells are many, and the target is told of all. */
#define ROUND_MUTANTS 32               /* Of one input. A turn has at least one round. */
/* What a trip to the target and back costs. Runs that take less are sent several at a time. */
#define ROUND_TRIP_NS 20000
/* Grafts run this many times as long as it took to cut their two parents. */
#define GRAFTING_PER_CUTTING 4

/* Inputs from elsewhere that a feedback is shown, in its first turn and in each later one. */
#define FIRST_IMPORTS 24
#define LATER_IMPORTS 3
#define IMPORT_SHARE 25 /* The most of its time that they take, in percent. */
#define DONORS_KEPT 64  /* The feedbacks that advanced last, whose inputs are shown. */

/* The choice of a cell (corpus/pool.c) */

#define CELL_ENTRANTS 8 /* Drawn for each choice, and for each eviction. */
#define NEW_CELL_PERCENT 40
#define BEST_CELL_PERCENT 25 /* The rest go to the least tried. */
/* Once the pools take this part of their memory, a new cell must take the place of an old one. */
#define TRADING_FULLNESS 0.5

/* An input is slow if it takes this many times as long as most of its kind, and this long. */
#define SLOW_FACTOR 8
#define SLOW_NS 100e3
#define EARNED_PER_COST 200 /* A feedback is shown a slow input once it has had this much time. */
#define COSTS_REMEMBERED 32 /* The cells whose costs show what is usual for a feedback. */

/* Once this part of a feedback's recent runs go on from the middle, a mutant's tail is dear if it
 * takes more than SLOW_NS and has more than so many bytes. */
#define RESUMING_SHARE 0.25
#define ROUNDS_REMEMBERED 8
#define CHEAP_TAIL_BYTES 4

/* Epochs */

/* Seeds alone show little; a moment of edge fuzzing gives the first traces variety. */
#define WARM_UP_NS (100 * NS_PER_MS)
#define FIRST_EPOCH_NS (300 * NS_PER_MS)
#define EPOCH_GROWTH 1.5
#define LONGEST_EPOCH_NS (600 * NS_PER_SECOND)
/* An epoch lasts at least this many times as long as its plan took. */
#define EPOCH_PER_COST 30
#define LEAST_TRACES 40
#define MOST_TRACES 2048

/* The choice of a queue entry (entries.c) */

/* An untried entry counts as having had this many mutants, so quick ones go first. */
#define ASSUMED_MUTANTS 256
/* But a favoured one is the only way to some code, which must not wait for a minute because a key
 * derivation comes before it. Entries that take less than 0.5 ms are not affected. */
#define MOST_ASSUMED_NS (128 * NS_PER_MS)
#define FAVOURED_PROMISE 0.5 /* Before its rare edges are added. */
#define UNFAVOURED_PROMISE 0.1
#define COUNT_FIND_WORTH 0.1 /* Of a find with a new edge. */
#define YIELD_KEPT_PER_TURN 0.75

/* Pulls (stage/aim.c) */

/* The promise that the entries with a pull share, for each favoured entry. One of those mostly has
 * between 1 and 2, so the lines of --changed get nine tenths of havoc's time. Doors get up to half.
 * Their two numbers are multiplied by the square of the part of the code that is hidden: at full
 * strength they add branches where most is, and elsewhere only make for slower inputs. */
#define DOORS_PULL 2
#define CHANGE_PULL 12
/* Of the entries that are traced, spliced from and so on, the part that is drawn by its pull. */
#define DOORS_SAMPLE_PERCENT 35
#define CHANGE_SAMPLE_PERCENT 67
/* A step in weighing doors misses the cache, and the doors change only slowly. The less they hide,
 * the more seldom they are weighed, down to this part. */
#define CHORES_PER_DOOR_STEP 4
#define LEAST_HIDDEN_SHARE 0.1
/* A graph takes about 20 times its map's size in memory. Only a change is worth more than this. */
#define LARGEST_MAP_FOR_DOORS (16U << 20)
/* A variable that a changed function stores elsewhere counts this much of one on a changed line. */
#define NEIGHBOUR_WEIGHT 0.2F

/* The work on one entry (stage/havoc.c) */

#define ENTRY_TURN_NS (2 * NS_PER_MS)
#define LEAST_MUTANTS 16
#define MOST_MUTANTS 2048
/* The most of the havoc stage's time that trimming and compares take, in percent. */
#define TRIM_SHARE 5
#define COMPARE_SHARE 30
#define COMPARE_SHARE_WHEN_AHEAD 60 /* While they find edges faster than havoc. */
#define DESCENT_SHARE 20            /* Of the time of compares. */
/* What either may spend on one entry, in that entry's turns. */
#define TRIM_TURNS 4
#define COMPARE_TURNS 16
/* There, a slow entry's turn counts as no more than this part of the run so far. */
#define SLOW_TURNS_PER_RUN 2000
#define HAVOC_TURNS 3 /* Mutants may be far slower than their parent. */
/* Its compares are studied again each time that its turns have grown by this factor. */
#define STUDY_SPACING 8

/* Judging (evaluate/) */

/* One series of mutants in so many is not forgiven its checksums, so that the code which handles a
 * wrong one is fuzzed too. */
#define STRICT_EVERY 16
/* Under -w, inputs that only take known edges in a new combination go to the sanitizer builds while
 * those have had less than this part of the time, in percent. */
#define INSPECTION_SHARE 50

#endif
