/* Which variables a report shows: the state machines, and then other state. */
#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/drawings.h"

/* A variable whose score is below this part of the best one's is one of a crowd: on real programs,
 * loop counters and the locals of hash functions. */
#define NOTABLE 0.1
#define UNNAMED_STATES 32 /* With more values than that and no names, it is a size or an index. */
#define GRAPH_LIMIT 100

static bool has_role(const struct found_variable *variable, const char *role) {
    return strcmp(variable->role, role) == 0;
}

static bool varies(const struct found_variable *variable) {
    return variable->sighting_count > 1 && !variable_has_label(variable, LABEL_STATIC_COUNTER);
}

/* A tag, by contrast, is given once to each object. Starts are sorted first. */
static bool changes(const struct found_variable *variable) {
    const struct links *links = &variable->transitions;
    return links->count && !links->items[links->count - 1].is_start;
}

/* A variable that paid has proved itself. So it is judged in a folder that has no scores. */
static bool is_notable(const struct findings *findings, const struct found_variable *variable) {
    const struct found_variable *first = findings->variables.items[0];
    return *variable->role ? variable->score > 0 && variable->score >= NOTABLE * first->score
                           : variable->worth >= 1;
}

/* A command that has no names counts only where nothing is likelier to be the program's state. */
static bool is_machine(const struct findings *findings, const struct found_variable *variable) {
    if (!varies(variable))
        return false;
    if (!*variable->role)
        return variable_has_label(variable, LABEL_ENUM) &&
               (variable->enumerator_count || variable->transitions.count);
    if (variable->enumerator_count)
        return is_notable(findings, variable) ||
               (variable->score > 0 && !variable->is_local && changes(variable));
    if (has_role(variable, "command"))
        return variable->rank == 1 && (variable->successions.count || variable->transitions.count);
    return has_role(variable, "machine") && is_notable(findings, variable) &&
           variable->sighting_count <= UNNAMED_STATES;
}

/* Returns how many there are. */
static size_t put_machines(struct report *report) {
    const struct findings *findings = report->findings;
    struct page *page = &report->page;
    size_t count = 0,
           limit = MIN(at_most(report, findings->crash_groups.count ? 2 : 3, 8), GRAPH_LIMIT);
    struct names others = {0};
    for (size_t i = 0; i < findings->variables.count; i++) {
        const struct found_variable *variable = findings->variables.items[i];
        if (!is_machine(findings, variable))
            continue;
        if (!count++) {
            page_heading(page, "State machines");
            page_markup(page, "<p>The likeliest first. An arrow is a change that one object made; "
                              "a blue one is the usual way to its state.</p>\n");
        }
        if (count <= limit)
            put_variable(report, variable, count <= 2);
        else
            names_add(&others, xstrdup(variable->title));
    }
    page_names(page, "Further ones:", "reached", &others, at_most(report, 2, 30));
    names_free(&others);
    return count;
}

static bool is_other_state(const struct report *report, const struct found_variable *variable) {
    const struct findings *findings = report->findings;
    if (is_machine(findings, variable))
        return false;
    if (report->options->all)
        return true;
    /* Beside a state machine, a rank is not enough: the variable must have paid. */
    return varies(variable) && is_notable(findings, variable) &&
           (variable->worth >= 1 || !is_machine(findings, findings->variables.items[0]));
}

static void put_other_row(struct report *report, const struct found_variable *variable) {
    struct page *page = &report->page;
    size_t count = variable->sighting_count;
    page_cell(page, "%s", variable->title);
    page_cell(page, "%s:%u", place_file(report->findings, variable->place), variable->place.line);
    page_cell(page, "%s", has_role(variable, "none") ? "" : variable->role);
    page_cell(page, "%s", report->options->all || !*variable->role ? variable->label : "");
    if (count > 1)
        page_cell(page, "%s to %s", numeral_of(variable, variable->sightings[0].value).text,
                  numeral_of(variable, variable->sightings[count - 1].value).text);
    else
        page_cell(page, "%s", count ? numeral_of(variable, variable->sightings[0].value).text : "");
}

static bool is_shown_pair(const struct report *report, const struct found_feedback *feedback) {
    if (!feedback->map.count || !feedback_matches(feedback, report->options->pattern))
        return false;
    return report->options->all || report->options->pattern ||
           (is_other_state(report, feedback->variables[0]) &&
            is_other_state(report, feedback->variables[1]));
}

static void put_maps(struct report *report) {
    const struct register_of *feedbacks = &report->findings->feedbacks;
    size_t count = 0;
    for (size_t i = 0; i < feedbacks->count && count < at_most(report, 0, 3); i++) {
        if (!is_shown_pair(report, feedbacks->items[i]))
            continue;
        if (!count++) {
            page_paragraph(&report->page,
                           "Colour is the length of the shortest input that gets to a point.");
            page_markup(&report->page, "<div class=\"figures\">\n");
        }
        draw_map(report->page.out, feedbacks->items[i]);
    }
    page_markup(&report->page, count ? "</div>\n" : "");
}

static void put_other_state(struct report *report, bool is_alone) {
    const struct register_of *variables = &report->findings->variables;
    struct page *page = &report->page;
    size_t count = 0;
    for (size_t i = 0; i < variables->count && count < at_most(report, is_alone ? 6 : 3, 10); i++) {
        if (!is_other_state(report, variables->items[i]))
            continue;
        if (!count++) {
            page_heading(page, is_alone ? "State variables" : "Other state variables");
            page_table_begin(page, "cllll", "variable", "declared at", "role", "label", "values");
        }
        put_other_row(report, variables->items[i]);
    }
    if (count)
        page_table_end(page);
    put_maps(report);
}

void put_state(struct report *report) {
    if (!report->findings->variables.count) {
        page_heading(&report->page, "State machines");
        page_paragraph(&report->page, "None yet. They appear after the first epoch, if the target "
                                      "was built with afl-sp-cc and AFL_SP_FEEDBACK is not none.");
        return;
    }
    put_other_state(report, put_machines(report) == 0);
}

void put_chosen_variables(struct report *report) {
    const struct register_of *variables = &report->findings->variables;
    size_t count = 0;
    for (size_t i = 0; i < variables->count; i++) {
        if (!variable_matches(variables->items[i], report->options->pattern))
            continue;
        if (!count++)
            page_heading(&report->page, "Variables");
        else if (!report->page.html)
            fputc('\n', report->page.out);
        put_variable(report, variables->items[i], count <= 3);
    }
    put_maps(report);
}
