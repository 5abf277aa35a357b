#include "sp_engine/schedule/shares.h"

#include <math.h>

#define STATE_FLOOR 0.03
#define STATE_CEILING 0.8
#define WINDOWS_PER_RUN 6
/* The part of its edges that a campaign stakes on state that has not paid yet. */
#define STAKE 0.005
/* Grafts get up to this part of state's time. It is halved at so many favoured entries, since in a
 * small program each feedback has time to find the same; and again once each pairing has had so
 * long.
 */
#define GRAFT_CEILING 0.5
#define GRAFT_HALF_FAVOURED 128.0
#define GRAFT_HALF_EFFORT_NS 5e8

/* "Lately" grows with the campaign: a minute without a new edge is a stall in a
 * short run and nothing in a long one. */
static double window_ns(const struct shares *shares) {
    return 1e8 + shares->total_ns / WINDOWS_PER_RUN;
}

/* The finds that a side would make in a window if it had all of the time. */
static double yield(const struct shares *shares, enum side side) {
    double window = window_ns(shares);
    return shares->pay[side] * window / (shares->spent_ns[side] + window / 8);
}

/* Coverage grows with the logarithm of time, so giving up a part s of the time costs
 * -ln(1 - s) times the edges that one run's length now brings. A large program never
 * stops yielding edges, and would otherwise leave its state at the floor for good. */
static double affordable_share(const struct shares *shares) {
    return 1 - exp(-STAKE * shares->edges / (WINDOWS_PER_RUN * shares->growth + 1));
}

double shares_due_to_state(const struct shares *shares) {
    /* State is credited with one find that it has not made, since it pays late. */
    double state = yield(shares, SIDE_STATE) + 1, edges = yield(shares, SIDE_EDGES);
    double share = fmax(state * state / (state * state + edges * edges), affordable_share(shares));
    /* However well state pays, it gets most of the time only once edges have stalled. */
    return fmin(fmax(share, STATE_FLOOR), STATE_CEILING * (1 + 1 / (1 + edges)) / 2);
}

double shares_had_by_state(const struct shares *shares) {
    return shares->spent_ns[SIDE_STATE] /
           (shares->spent_ns[SIDE_STATE] + shares->spent_ns[SIDE_EDGES] + 1);
}

enum side shares_next(const struct shares *shares) {
    return shares->owed_ns > 0 ? SIDE_STATE : SIDE_EDGES;
}

void shares_count_turn(struct shares *shares, enum side side, uint64_t spent_ns, double pay,
                       uint32_t edges) {
    double spent = (double)spent_ns, window = window_ns(shares);
    shares->owed_ns += spent * (shares_due_to_state(shares) - (side == SIDE_STATE));
    /* Time that state had no use for is not owed for ever. */
    shares->owed_ns = fmin(shares->owed_ns, window / 8);
    shares->total_ns += spent;
    double kept = exp(-spent / window);
    for (int each = 0; each < SIDES; each++) {
        shares->spent_ns[each] *= kept;
        shares->pay[each] *= kept;
    }
    shares->spent_ns[side] += spent;
    shares->pay[side] += pay;
    shares->growth = shares->growth * kept + (shares->edges ? fmax(edges - shares->edges, 0) : 0);
    shares->edges = edges;
}

bool shares_grafts_are_due(const struct shares *shares) {
    return shares_next(shares) == SIDE_STATE && shares->owed_to_grafts_ns > 0;
}

void shares_count_grafts(struct shares *shares, uint64_t spent_ns, bool grafted, uint32_t favoured,
                         uint64_t effort_ns) {
    double share = GRAFT_CEILING * favoured / (favoured + GRAFT_HALF_FAVOURED) /
                   (1 + (double)effort_ns / GRAFT_HALF_EFFORT_NS);
    shares->owed_to_grafts_ns += (double)spent_ns * (share - grafted);
    shares->owed_to_grafts_ns = fmin(shares->owed_to_grafts_ns, window_ns(shares) / 64);
}
