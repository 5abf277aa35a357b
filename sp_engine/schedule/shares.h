/* shares.h: divides time between edge coverage and state feedback, by the new
 * edges that each has found lately. Edges keep a floor, and nearly everything
 * while coverage still grows quickly. Pure: time is passed in. */
#ifndef SP_ENGINE_SCHEDULE_SHARES_H
#define SP_ENGINE_SCHEDULE_SHARES_H

#include <stdbool.h>
#include <stdint.h>

enum side { SIDE_EDGES, SIDE_STATE, SIDES };

/* Start with all zero. */
struct shares {
    double total_ns;
    double spent_ns[SIDES], pay[SIDES]; /* Of late. */
    double owed_ns;                     /* To state; below 0 if it has had more than its share. */
    double owed_to_grafts_ns;           /* Out of state's time. */
    double edges, growth;               /* Edges known, and those added of late. */
};

enum side shares_next(const struct shares *shares);
/* `edges` is the number known once the turn is over. */
void shares_count_turn(struct shares *shares, enum side side, uint64_t spent_ns, double pay,
                       uint32_t edges);

/* Whether the next turn is state's, and should go to grafts rather than to a feedback. */
bool shares_grafts_are_due(const struct shares *shares);
/* After each of state's turns. `effort_ns` is the time that each pairing has had so far. */
void shares_count_grafts(struct shares *shares, uint64_t spent_ns, bool grafted, uint32_t favoured,
                         uint64_t effort_ns);

/* The part of the time that state should get now, and that it has had of late. */
double shares_due_to_state(const struct shares *shares);
double shares_had_by_state(const struct shares *shares);

#endif
