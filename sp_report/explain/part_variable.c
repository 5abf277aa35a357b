#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/drawings.h"
#include "sp_report/explain/excerpt.h"
#include "sp_report/figures.h"

#include <inttypes.h>

#define GRAPHED_STATES 128
#define ROW_BYTES 56
#define BRIEF_LIST_BYTES 300 /* Four lines of the default text. */

/* "12 of 19 states, 40 transitions". The caller frees it. */
static char *tally(const struct machine *machine) {
    const struct found_variable *variable = machine->variable;
    size_t reached = machine->states.count, steps = machine->step_count - machine->start_count;
    size_t all = reached + machine->unreached.count + !!machine->unstored;
    if (variable->successions.count)
        return xformat("%zu command%s succeeded", reached, plural((double)reached));
    char *text = variable->enumerator_count && !variable->has_more_values
                     ? xformat("%zu of %zu states", reached, all)
                     : xformat("%s%zu value%s", variable->has_more_values ? "at least " : "",
                               reached, plural((double)reached));
    char *more = xformat("%zu transition%s", steps, plural((double)steps));
    if (steps)
        append_text(&text, ", ", more);
    free(more);
    return text;
}

static void put_names(struct report *report, const char *label, const char *style,
                      const struct names *names) {
    size_t fitting = 0;
    for (size_t bytes = 0; fitting < names->count; fitting++)
        if ((bytes += strlen(names->items[fitting]) + 2) > BRIEF_LIST_BYTES && fitting)
            break;
    page_names(&report->page, label, style, names, at_most(report, fitting, 100));
}

static void put_states(struct report *report, const struct machine *machine, bool is_drawn) {
    const struct found_variable *variable = machine->variable;
    const struct found_feedback *acceptance = variable->acceptance;
    struct page *page = &report->page;
    /* The graph names them, and so does the table of the full text. */
    if (page->html ? !is_drawn : is_brief(report))
        put_names(report, variable->successions.count ? "succeeded" : "reached", "reached",
                  &machine->states);
    if (variable->successions.count)
        page_fact(page, "judged by", "%s being %" PRId64 " after the command",
                  acceptance->variables[1]->title, acceptance->plan.accepted);
    put_names(report, variable->has_more_values ? "not seen" : "never reached", "unreached",
              &machine->unreached);
    if (machine->unstored)
        page_fact(page, "never stored", "%s (0, so perhaps the state before the first store)",
                  machine->unstored);
}

static void put_inputs(struct report *report, const struct machine *machine) {
    const struct found_variable *variable = machine->variable;
    struct page *page = &report->page;
    size_t count = machine->states.count;
    page_table_begin(page, "crrrc", variable->enumerator_count ? "state" : "value", "value",
                     "bytes", "offset", "shortest input, where it differs");
    for (size_t i = 0; i < count; i++) {
        const struct sighting *sighting = machine->sightings[i];
        page_cell(page, "%s", machine->states.items[i]);
        page_cell(page, "%s",
                  variable->enumerator_count ? numeral_of(variable, sighting->value).text : "");
        if (!sighting->input) {
            for (int column = 0; column < 3; column++)
                page_cell(page, "%s", "");
            continue;
        }
        struct excerpt excerpt = excerpt_of(machine->sightings, count, i);
        page_cell(page, "%zu", sighting->input_size);
        page_cell(page, "%zu", excerpt.offset);
        page_cell(page, "%s", excerpt.text);
        free(excerpt.text);
    }
    page_table_end(page);
}

static void put_steps(struct page *page, const struct machine *machine) {
    page_table_begin(page, "cc", "from",
                     machine->variable->objects > 0 ? "to"
                                                    : "to (objects of one type may be mixed)");
    const struct step *step = machine->steps, *end = step + machine->step_count;
    while (step < end) {
        size_t from = step->from;
        char *targets = NULL;
        bool goes_on = step > machine->steps && step[-1].from == from;
        do
            append_text(&targets, "  ", machine->states.items[step->to]);
        while (++step < end && step->from == from && (page->html || strlen(targets) < ROW_BYTES));
        page_cell(page, "%s",
                  goes_on                 ? ""
                  : from == MACHINE_START ? "(start)"
                                          : machine->states.items[from]);
        page_cell(page, "%s", targets);
        free(targets);
    }
    page_table_end(page);
}

static void put_tables(struct report *report, const struct machine *machine, bool has_steps) {
    struct page *page = &report->page;
    if (page->html)
        page_item_begin(page, report->options->pattern || report->lacks_graphs, "", "%s",
                        has_steps ? "Transitions and shortest inputs" : "Shortest inputs");
    if (has_steps)
        put_steps(page, machine);
    put_inputs(report, machine);
    if (page->html)
        page_item_end(page);
}

/* Returns whether there is a graph. After one failure no more time goes to trying. */
static bool put_graph(struct report *report, const struct machine *machine) {
    if (!report->page.html || report->lacks_graphs || machine->states.count > GRAPHED_STATES)
        return false;
    const char *problem = draw_machine(report->page.out, machine);
    if (problem)
        page_paragraph(&report->page, "%s", problem);
    report->lacks_graphs = problem;
    return !problem;
}

void put_variable(struct report *report, const struct found_variable *variable, bool unfolded) {
    struct page *page = &report->page;
    struct machine machine = machine_of(variable);
    bool has_steps = machine.step_count > machine.start_count;
    char *counts = tally(&machine);
    page_item_begin(page, unfolded, variable->title, "%s:%u, %s",
                    place_file(report->findings, variable->place), variable->place.line,
                    machine.states.count ? counts : "not in the latest traces");
    free(counts);
    if (machine.states.count)
        put_states(report, &machine, has_steps && put_graph(report, &machine));
    if (report->options->all || report->options->pattern) {
        page_fact(page, "type", "%s%s%s", variable->type,
                  *machine.prefix ? ", whose names begin with " : "", machine.prefix);
        page_fact(page, "label", "%s: %s", variable->label, variable->reason);
    }
    if (!is_brief(report) && machine.states.count)
        put_tables(report, &machine, has_steps);
    page_item_end(page);
    machine_free(&machine);
}
