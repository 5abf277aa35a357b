/* A command is often stored before it is validated, so its history is mostly
 * failures. This finds, for the likeliest commands, a variable whose last value
 * in each step tells success from failure. Success is the value after which the
 * step has done more work. */
#include <math.h>

#include "sp_base/alloc.h"
#include "sp_classify/survey.h"

#define COMMAND_CAP 48
#define STATUSES_PER_COMMAND 2
#define LEAST_STEPS 4

/* A logged store to a possible command or status, and its place among all stores. */
struct mark {
    struct logged_store store;
    uint32_t time;
};

/* How one possible status fared over the steps of one command. */
struct record {
    uint32_t step; /* The last that stored it. */
    uint32_t time;
    enum value_class last;
    uint32_t steps[VALUE_CLASSES];    /* By the value that they ended with. */
    double work[VALUE_CLASSES];       /* Sums of the logarithm of their lengths. */
    uint32_t followed[VALUE_CLASSES]; /* Of those steps, the ones that another came after. */
    double lateness;                  /* Sum of where in the step the last store lay, 0 to 1. */
};

struct search {
    const struct survey *survey;
    struct mark *marks;
    size_t mark_count;
    uint32_t *statuses, status_count;
    struct record *records;           /* Per variable. */
    uint32_t *pending, pending_count; /* Statuses stored in the current step. */
};

static double command_weight(const struct survey *survey, uint32_t v) {
    const struct verdict *verdict = &survey->verdicts[v];
    const struct profile *profile = &survey->profiles[v];
    bool choice = verdict->label == LABEL_ENUM || verdict->label == LABEL_UNKNOWN ||
                  verdict->label == LABEL_SIZE_CORRELATED || verdict->label == LABEL_DATA;
    if (!choice || verdict->features.nuniq < 3 || verdict->features.nuniq > VALUE_CAP ||
        profile->traits.self_updating || profile->traits.same_every_run)
        return 0;
    const struct variable *variable = &survey->catalog->variables[v];
    double reach = (double)verdict->features.traces / (double)survey->summaries->trace_count;
    bool is_amount = verdict->label == LABEL_SIZE_CORRELATED || verdict->features.mvisc > 0.85;
    double kind = outlives_calls(variable) || variable->switched_on ? 1
                  : variable->kind == VARIABLE_LOCAL                ? 0.5
                                                                    : 0.25;
    /* Nearly every run stores it, in one place or two and once per message; it has many
     * cases, and chooses among them. */
    return fmin(1, 2 * reach * reach) * (is_amount ? 0.2 : 1) * (variable->decides ? 1 : 0.5) *
           kind * fmin(1, 2.0 / verdict->features.nmod) *
           fmin(1, 32 / verdict->features.mean_events) * fmin(1, verdict->features.nuniq / 8.0);
}

static bool may_be_status(const struct survey *survey, uint32_t v) {
    const struct verdict *verdict = &survey->verdicts[v];
    const struct features *features = &verdict->features;
    const struct profile *profile = &survey->profiles[v];
    return profile->usable && features->nuniq >= 2 && features->nuniq <= 128 &&
           features->least <= 0 && features->greatest >= 0 && !profile->traits.only_stepped &&
           verdict->label != LABEL_STATIC_COUNTER && verdict->label != LABEL_DYNAMIC_COUNTER;
}

static void end_step(struct search *search, uint32_t begin, uint32_t end, bool followed) {
    double work = log2(end - begin);
    for (uint32_t i = 0; i < search->pending_count; i++) {
        struct record *record = &search->records[search->pending[i]];
        record->steps[record->last]++;
        record->followed[record->last] += followed;
        record->work[record->last] += work;
        record->lateness += (double)(record->time + 1 - begin) / (end - begin);
    }
    search->pending_count = 0;
}

/* Fills in the records, and returns the number of steps. */
static uint32_t follow_steps(struct search *search, uint32_t command) {
    for (uint32_t i = 0; i < search->status_count; i++)
        search->records[search->statuses[i]] = (struct record){0};
    uint32_t step = 0, begin = 0;
    bool in_step = false;
    for (size_t i = 0; i < search->mark_count; i++) {
        const struct mark *mark = &search->marks[i];
        uint32_t v = mark->store.variable;
        if (v == command || v == END_OF_TRACE) {
            if (in_step)
                end_step(search, begin, mark->time, v == command);
            in_step = v == command;
            step += in_step;
            begin = mark->time;
        } else if (in_step) {
            struct record *record = &search->records[v];
            if (record->step != step)
                search->pending[search->pending_count++] = v;
            record->step = step;
            record->time = mark->time;
            record->last = mark->store.value_class;
        }
    }
    return step;
}

static double sum_of_steps(const struct record *record) {
    return record->steps[VALUE_ZERO] + record->steps[VALUE_ONE] + record->steps[VALUE_OTHER];
}

/* By how many doublings steps that end in `value` are longer than the others. */
static double extra_work(const struct record *record, enum value_class value) {
    double others = sum_of_steps(record) - record->steps[value];
    if (!record->steps[value] || others == 0)
        return 0;
    double all_work =
        record->work[VALUE_ZERO] + record->work[VALUE_ONE] + record->work[VALUE_OTHER];
    return record->work[value] / record->steps[value] - (all_work - record->work[value]) / others;
}

/* Error codes mean failure; a truth value may mean either. */
static enum value_class success_of(const struct search *search, uint32_t v) {
    if (search->survey->verdicts[v].label != LABEL_BOOLEAN)
        return VALUE_ZERO;
    return extra_work(&search->records[v], VALUE_ZERO) > 0 ? VALUE_ZERO : VALUE_ONE;
}

static double status_weight(const struct search *search, uint32_t v, uint32_t steps) {
    const struct record *record = &search->records[v];
    const struct verdict *verdict = &search->survey->verdicts[v];
    enum value_class success = success_of(search, v);
    double stored = sum_of_steps(record);
    if (stored < 0.6 * steps || record->steps[success] == 0 || record->steps[success] == stored)
        return 0;
    double work = fmax(0.05, fmin(1, 0.25 + extra_work(record, success) / 2));
    /* If a failure ends the run, the plain history holds few failures anyway. */
    if (record->followed[VALUE_ZERO] + record->followed[VALUE_ONE] +
            record->followed[VALUE_OTHER] ==
        record->followed[success])
        work *= 0.2;
    /* Codes are sparse or negative, or come from many places; a dense range is more often data. */
    bool codes = verdict->features.least < 0 || verdict->features.nmod >= 3 ||
                 verdict->features.greatest >= 2 * (int64_t)verdict->features.nuniq ||
                 search->survey->catalog->variables[v].enumerator_count;
    return stored / steps * (0.25 + 0.75 * record->lateness / stored) * work *
           (codes                             ? 1
            : verdict->label == LABEL_BOOLEAN ? 0.6
                                              : 0.3);
}

static void collect_marks(struct search *search, const struct pick *commands) {
    const struct survey *survey = search->survey;
    const struct store_log *log = &survey->summaries->log;
    bool *wanted = xcalloc(survey->catalog->variable_count, sizeof *wanted);
    for (uint32_t v = 0; v < survey->catalog->variable_count; v++) {
        wanted[v] = may_be_status(survey, v);
        if (wanted[v])
            search->statuses[search->status_count++] = v;
    }
    for (size_t i = 0; i < COMMAND_CAP && commands[i].weight > 0; i++)
        wanted[commands[i].variable] = true;
    for (uint32_t time = 0; time < log->count; time++)
        if (log->stores[time].variable == END_OF_TRACE || wanted[log->stores[time].variable])
            search->marks[search->mark_count++] = (struct mark){log->stores[time], time};
    free(wanted);
}

static size_t find_statuses(struct search *search, struct pick command, struct outcome *outcomes) {
    uint32_t steps = follow_steps(search, command.variable);
    struct pick best[STATUSES_PER_COMMAND] = {0};
    for (uint32_t i = 0; i < search->status_count && steps >= LEAST_STEPS; i++)
        shortlist_offer(best, STATUSES_PER_COMMAND, search->statuses[i],
                        status_weight(search, search->statuses[i], steps));
    size_t count = 0;
    for (; count < STATUSES_PER_COMMAND && best[count].weight > 0; count++)
        outcomes[count] = (struct outcome){
            .command = command.variable,
            .status = best[count].variable,
            .accepted = success_of(search, best[count].variable) == VALUE_ONE,
            .weight = (double)command.weight * best[count].weight,
        };
    return count;
}

size_t survey_outcomes(const struct survey *survey, struct outcome **outcomes) {
    uint32_t variable_count = survey->catalog->variable_count;
    struct pick commands[COMMAND_CAP] = {0};
    for (uint32_t v = 0; v < variable_count; v++)
        if (survey->profiles[v].usable)
            shortlist_offer(commands, COMMAND_CAP, v, command_weight(survey, v));
    struct search search = {
        .survey = survey,
        .marks = xcalloc(survey->summaries->log.count, sizeof(struct mark)),
        .statuses = xcalloc(variable_count, sizeof(uint32_t)),
        .records = xcalloc(variable_count, sizeof(struct record)),
        .pending = xcalloc(variable_count, sizeof(uint32_t)),
    };
    collect_marks(&search, commands);
    *outcomes = xcalloc(COMMAND_CAP * STATUSES_PER_COMMAND, sizeof **outcomes);
    size_t count = 0;
    for (size_t i = 0; i < COMMAND_CAP && commands[i].weight > 0; i++)
        count += find_statuses(&search, commands[i], *outcomes + count);
    free(search.marks);
    free(search.statuses);
    free(search.records);
    free(search.pending);
    return count;
}
