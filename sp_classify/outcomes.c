/* A command is often stored before it is validated, so its history is mostly failures. This
 * finds, for the likeliest commands, a variable whose last value in each step tells success from
 * failure. A step runs from one store of the command to the next. Success may be any value: it is
 * the one that several commands end with, after more work than when they fail. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/evidence.h"

/* Values of one status that are told apart. The last place takes all that come later. */
#define ENDING_CAP 8

/* A logged store to a possible command or status, and its place among all stores. */
struct mark {
    struct logged_store store;
    uint32_t time;
};

/* The steps that left one value in a status. */
struct ending {
    int32_t value;
    uint32_t steps;
    uint32_t followed; /* By another step. */
    uint64_t commands; /* A sketch of those that began them. */
    double work;       /* The sum of the logarithms of their lengths. */
};

/* How one possible status fared over the steps of one command. */
struct record {
    uint32_t step;    /* The last that stored it. */
    struct mark last; /* That store. */
    double lateness;  /* The sum of where in its step the last store lay, from 0 to 1. */
    struct ending endings[ENDING_CAP];
};

struct search {
    struct ranking *ranking;
    struct mark *marks;
    size_t mark_count;
    uint32_t *statuses, status_count;
    struct record *records;           /* One for each variable. */
    uint32_t *pending, pending_count; /* The statuses stored in the current step. */
    double length, work;              /* Of all steps of the command, as in an ending. */
};

/* Nearly every run stores a command, more than once, and the program chooses by it. */
static double command_weight(const struct ranking *ranking, uint32_t v) {
    const struct features *features = &ranking->verdicts[v].features;
    const struct traits *traits = &ranking->profiles[v].traits;
    const struct variable *variable = &ranking->catalog->variables[v];
    if (features->nuniq < 3 || features->nuniq > MOST_COMMANDS || traits->self_updating ||
        traits->same_every_run)
        return 0;
    double reach = (double)features->traces / (double)ranking->summaries->trace_count;
    return fmin(1, reach * reach / ENOUGH) *
           (variable->tests     ? 1
            : variable->decides ? DOUBTFUL
                                : UNLIKELY) *
           (outlives_calls(variable) || variable->switched_on ? 1 : DOUBTFUL) *
           fmin(1, features->mean_events - 1);
}

static bool may_be_status(const struct ranking *ranking, uint32_t v) {
    const struct verdict *verdict = &ranking->verdicts[v];
    const struct profile *profile = &ranking->profiles[v];
    return profile->usable && verdict->features.nuniq >= 2 &&
           verdict->features.nuniq <= MOST_COMMANDS && !profile->traits.only_stepped &&
           verdict->label != LABEL_STATIC_COUNTER && verdict->label != LABEL_DYNAMIC_COUNTER;
}

static struct ending *ending_of(struct record *record, int32_t value) {
    /* The usual success has a place of its own, however many errors are seen before it. */
    struct ending *ending = &record->endings[value != 0];
    while (value && ending < record->endings + ENDING_CAP - 1 && ending->steps &&
           ending->value != value)
        ending++;
    ending->value = value;
    return ending;
}

static void end_step(struct search *search, struct mark command, uint32_t end, bool followed) {
    double length = end - command.time, work = log2(length);
    search->length += length;
    search->work += work;
    for (uint32_t i = 0; i < search->pending_count; i++) {
        struct record *record = &search->records[search->pending[i]];
        struct ending *ending = ending_of(record, record->last.store.value);
        ending->steps++;
        ending->followed += followed;
        ending->commands |= sketch_bit(command.store.value);
        ending->work += work;
        record->lateness += (record->last.time + 1 - command.time) / length;
    }
    search->pending_count = 0;
}

/* Fills in the records, and returns the number of steps. */
static uint32_t follow_steps(struct search *search, uint32_t command) {
    for (uint32_t i = 0; i < search->status_count; i++)
        search->records[search->statuses[i]] = (struct record){0};
    search->length = search->work = 0;
    uint32_t step = 0;
    const struct mark *begun = NULL;
    for (const struct mark *mark = search->marks; mark < search->marks + search->mark_count;
         mark++) {
        uint32_t v = mark->store.variable;
        if (v == command || v == END_OF_TRACE) {
            if (begun)
                end_step(search, *begun, mark->time, v == command);
            begun = v == command ? mark : NULL;
            step += v == command;
        } else if (begun) {
            struct record *record = &search->records[v];
            if (record->step != step)
                search->pending[search->pending_count++] = v;
            record->step = step;
            record->last = *mark;
        }
    }
    return step;
}

/* How well one ending fits success, from 0 to 1. */
static double success_weight(const struct record *record, const struct ending *success) {
    struct ending failures = {0};
    for (const struct ending *other = record->endings; other < record->endings + ENDING_CAP;
         other++)
        if (other != success)
            failures = (struct ending){
                0, failures.steps + other->steps, failures.followed + other->followed,
                failures.commands | other->commands, failures.work + other->work};
    if (!success->steps || !failures.steps)
        return 0;
    /* In doublings of a step's length. */
    double extra_work = success->work / success->steps - failures.work / failures.steps;
    /* A variable that merely follows from the command has no command with both endings. */
    double either_way = __builtin_popcountll(success->commands & failures.commands);
    return fmax(IMPLAUSIBLE, fmin(1, UNLIKELY + extra_work / TELLING_DOUBLINGS)) * either_way /
           (1 + either_way) * (success->value == 0 ? 1 : DOUBTFUL) *
           /* If a failure ends the run, the plain history holds few failures anyway. */
           (failures.followed ? 1 : UNLIKELY);
}

static struct status_of_command judge_status(const struct search *search, uint32_t v,
                                             uint32_t steps) {
    const struct record *record = &search->records[v];
    const struct variable *variable = &search->ranking->catalog->variables[v];
    const struct features *features = &search->ranking->verdicts[v].features;
    struct status_of_command status = {.variable = v};
    double stored = record->endings[ENDING_CAP - 1].steps;
    for (int i = 0; i < ENDING_CAP - 1; i++) {
        int32_t value = record->endings[i].value;
        double weight = success_weight(record, &record->endings[i]);
        stored += record->endings[i].steps;
        if (weight > status.weight)
            status = (struct status_of_command){
                v, variable->is_signed ? value : (int64_t)(uint32_t)value, weight};
    }
    /* Codes are sparse or negative, or come from many places. A dense range is more often data. */
    bool is_code = features->least < 0 || features->nmod > 2 || variable->enumerator_count ||
                   features->greatest >= 2 * (int64_t)features->nuniq;
    if (!variable->decides || variable->sizes || features->nuniq > MOST_STATES)
        status.weight *= UNLIKELY;
    else if (!variable->tests)
        status.weight *= DOUBTFUL;
    status.weight *= (UNLIKELY * stored + (1 - UNLIKELY) * record->lateness) / steps *
                     (is_code                ? 1
                      : features->nuniq == 2 ? DOUBTFUL
                                             : UNLIKELY);
    return status;
}

static void collect_marks(struct search *search, const struct pick *commands) {
    const struct ranking *ranking = search->ranking;
    const struct store_log *log = &ranking->summaries->log;
    bool *wanted = xcalloc(ranking->catalog->variable_count, sizeof *wanted);
    for (uint32_t v = 0; v < ranking->catalog->variable_count; v++) {
        wanted[v] = may_be_status(ranking, v);
        if (wanted[v])
            search->statuses[search->status_count++] = v;
    }
    for (size_t i = 0; i < COMMANDS_EXAMINED && commands[i].weight > 0; i++)
        wanted[commands[i].variable] = true;
    for (uint32_t time = 0; time < log->count; time++)
        if (log->stores[time].variable == END_OF_TRACE || wanted[log->stores[time].variable])
            search->marks[search->mark_count++] = (struct mark){log->stores[time], time};
    free(wanted);
}

static void find_statuses(struct search *search, struct pick command) {
    uint32_t steps = follow_steps(search, command.variable);
    struct pick best[STATUSES_PER_COMMAND] = {0};
    for (uint32_t i = 0; i < search->status_count && steps >= SEVERAL; i++)
        shortlist_offer(best, STATUSES_PER_COMMAND, search->statuses[i],
                        judge_status(search, search->statuses[i], steps).weight);
    struct profile *profile = &search->ranking->profiles[command.variable];
    for (int i = 0; i < STATUSES_PER_COMMAND && best[i].weight > 0; i++)
        profile->statuses[i] = judge_status(search, best[i].variable, steps);
    if (!best[0].weight)
        return;
    /* Messages divide a run into parts of like size. A variable of an inner loop is stored in
     * bursts, so the geometric mean of its steps is far below the arithmetic one. */
    double evenness = exp2(search->work / steps) / (search->length / steps);
    profile->roles[ROLE_COMMAND] =
        (double)command.weight * best[0].weight * fmin(1, evenness / ENOUGH);
}

/* A command is looked up, copied and handed on, and each copy has the same statuses. */
static void demote_stand_ins(struct ranking *ranking, const struct pick *commands) {
    struct pick best[COMMANDS_EXAMINED] = {0};
    for (size_t i = 0; i < COMMANDS_EXAMINED && commands[i].weight > 0; i++)
        shortlist_offer(best, COMMANDS_EXAMINED, commands[i].variable,
                        ranking->profiles[commands[i].variable].roles[ROLE_COMMAND]);
    for (size_t i = 1; i < COMMANDS_EXAMINED && best[i].weight > 0; i++) {
        struct profile *profile = &ranking->profiles[best[i].variable];
        bool shared = false;
        for (size_t k = 0; k < i * STATUSES_PER_COMMAND; k++)
            shared |= ranking->profiles[best[k / STATUSES_PER_COMMAND].variable]
                          .statuses[k % STATUSES_PER_COMMAND]
                          .variable == profile->statuses[0].variable;
        profile->roles[ROLE_COMMAND] *= shared ? DOUBTFUL : 1;
    }
}

void find_commands(struct ranking *ranking) {
    uint32_t variable_count = ranking->catalog->variable_count;
    struct pick commands[COMMANDS_EXAMINED] = {0};
    for (uint32_t v = 0; v < variable_count; v++)
        if (ranking->profiles[v].usable)
            shortlist_offer(commands, COMMANDS_EXAMINED, v, command_weight(ranking, v));
    struct search search = {
        .ranking = ranking,
        .marks = xcalloc(ranking->summaries->log.count, sizeof(struct mark)),
        .statuses = xcalloc(variable_count, sizeof(uint32_t)),
        .records = xcalloc(variable_count, sizeof(struct record)),
        .pending = xcalloc(variable_count, sizeof(uint32_t)),
    };
    collect_marks(&search, commands);
    for (size_t i = 0; i < COMMANDS_EXAMINED && commands[i].weight > 0; i++)
        find_statuses(&search, commands[i]);
    demote_stand_ins(ranking, commands);
    free(search.marks);
    free(search.statuses);
    free(search.records);
    free(search.pending);
}
