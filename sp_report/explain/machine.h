/* machine.h: a variable seen as a state machine: its states, those that it lacks, and the steps
 * between them. For a command with a status, the states are the commands that succeeded. */
#ifndef SP_REPORT_EXPLAIN_MACHINE_H
#define SP_REPORT_EXPLAIN_MACHINE_H

#include "sp_report/explain/findings.h"

/* Where an object is before its first value. It stands in for a state's index. */
#define MACHINE_START SIGHTING_LIMIT

struct step {
    size_t from, to;
    const struct link *link;
    bool is_way_in; /* The usual way to its state. These steps hold no circle. */
};

struct machine {
    const struct found_variable *variable;
    char *prefix;        /* What all the enumerators begin with; the names here go without it. */
    struct names states; /* Those reached, by value. */
    const struct sighting *sightings[SIGHTING_LIMIT]; /* One for each of them. */
    struct names unreached;
    /* The name of 0, if no store gave that to a field or a global. Those begin as 0 without one, so
     * it counts neither as reached nor as unreached. Otherwise NULL. */
    const char *unstored;
    struct step *steps;
    size_t step_count, start_count; /* The latter are among the former. */
};

/* Any variable will do. The machine borrows from it. */
struct machine machine_of(const struct found_variable *variable);
void machine_free(struct machine *machine);

#endif
