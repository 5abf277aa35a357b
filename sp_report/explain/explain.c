#include "sp_report/explain/explain.h"

#include "sp_base/alloc.h"
#include "sp_classify/classify.h"
#include "sp_engine/session/conversation.h"
#include "sp_engine/session/sessions.h"
#include "sp_report/explain/drawings.h"
#include "sp_report/figures.h"

#include <fnmatch.h>
#include <math.h>

#define SHOWN_FEEDBACKS 15
#define SHOWN_VARIABLES 20
#define SHOWN_VALUES 32
#define SHOWN_GRAPHS 12
#define UNFOLDED_VARIABLES 2
#define BAR_WIDTH 12

struct report {
    struct page page;
    const struct findings *findings;
    const struct explain_options *options;
};

bool variable_matches(const struct found_variable *variable, const char *pattern) {
    /* The brackets of an array element's name are no pattern. */
    return !pattern || strcmp(pattern, variable->name) == 0 ||
           fnmatch(pattern, variable->name, 0) == 0;
}

static size_t at_most(const struct report *report, size_t limit) {
    return report->options->all || report->options->pattern ? SIZE_MAX : limit;
}

static bool has_label(const struct found_variable *variable, enum label label) {
    return strcmp(variable->label, label_name(label)) == 0;
}

static void put_markup(struct report *report, const char *markup) {
    fputs(markup, report->page.out);
}

static void put_instance_row(struct page *page, const struct instance *instance, double edges) {
    page_cell(page, "%s", instance->name);
    page_cell(page, "%s", figure_time((uint64_t)(instance->seconds * 1000)).text);
    page_cell(page, "%s", figure_count(instance->executions).text);
    const double counts[] = {edges, instance->queue_size, instance->crashes, instance->epoch};
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        page_cell(page, "%.0f", counts[i]);
}

/* Work adds up. Instances share their finds, so of those the greatest counts. */
static void put_instances(struct report *report) {
    const struct register_of *instances = &report->findings->instances;
    struct instance sum = {.name = "(all)"};
    double most_edges = 0;
    page_table_begin(&report->page, "lrrrrrr", "instance", "time", "executions", "edges", "queue",
                     "crashes", "epoch");
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance *one = instances->items[i];
        double edges = one->course_length ? one->course[one->course_length - 1].edges : 0;
        put_instance_row(&report->page, one, edges);
        most_edges = fmax(most_edges, edges);
        sum.seconds += one->seconds;
        sum.executions += one->executions;
        sum.crashes += one->crashes;
        sum.queue_size = fmax(sum.queue_size, one->queue_size);
        sum.epoch = fmax(sum.epoch, one->epoch);
    }
    if (instances->count > 1)
        put_instance_row(&report->page, &sum, most_edges);
    page_table_end(&report->page);
    for (size_t i = 0; i < report->findings->problems.count; i++)
        page_paragraph(&report->page, "%s", (const char *)report->findings->problems.items[i]);
}

static void put_crashes(struct report *report) {
    const struct findings *findings = report->findings;
    struct page *page = &report->page;
    double saved = 0;
    for (size_t i = 0; i < findings->instances.count; i++)
        saved += ((const struct instance *)findings->instances.items[i])->crashes;
    page_heading(page, "Crashes");
    if (!findings->crash_groups.count)
        page_paragraph(page, saved > 0
                                 ? "Those saved in crashes/ have not been confirmed and grouped."
                                 : "None.");
    for (size_t i = 0; i < findings->crash_groups.count; i++) {
        const struct crash_group *group = findings->crash_groups.items[i];
        page_item_begin(page, i == 0, group->title, "%s, %.0f saved%s%s", group->status,
                        group->crashes, *group->feedback ? ", found by " : "", group->feedback);
        if (*group->stack)
            page_paragraph(page, "  stack: %s", group->stack);
        page_paragraph(page, "  input: %s", group->input);
        page_paragraph(page, "  command: %s", group->command);
        page_listing(page, group->conversation);
        page_item_end(page);
    }
}

static bool feedback_matches(const struct found_feedback *feedback, const char *pattern) {
    bool matches = !pattern;
    for (int i = 0; i < SP_CELL_DIMENSIONS; i++)
        matches |= feedback->variables[i] && variable_matches(feedback->variables[i], pattern);
    return matches;
}

static void put_share(struct page *page, double share) {
    static const char block[] = "\u2588";
    char bar[BAR_WIDTH * sizeof block] = "";
    for (long i = 0; i < lround(share * BAR_WIDTH); i++)
        memcpy(bar + i * strlen(block), block, sizeof block);
    page_cell(page, "%s%s%.1f%%", page->html ? bar : "", page->html ? " " : "", 100 * share);
}

static void put_feedbacks(struct report *report) {
    const struct register_of *feedbacks = &report->findings->feedbacks;
    struct page *page = &report->page;
    double seconds = 1e-9;
    for (size_t i = 0; i < feedbacks->count; i++)
        seconds += ((const struct found_feedback *)feedbacks->items[i])->seconds;
    page_heading(page, "Feedbacks: what each cost and paid");
    page_table_begin(page, "clrrrrrr", "feedback", "status", "cells", "time", "of state time",
                     "executions", "edges", "crashes");
    size_t matching = 0, limit = at_most(report, SHOWN_FEEDBACKS);
    for (size_t i = 0; i < feedbacks->count; i++) {
        const struct found_feedback *feedback = feedbacks->items[i];
        if (!feedback_matches(feedback, report->options->pattern) || ++matching > limit)
            continue;
        page_cell(page, "%s", feedback->name);
        page_cell(page, "%s", feedback->status);
        page_cell(page, "%.0f", feedback->cells);
        page_cell(page, "%.2fs", feedback->seconds);
        put_share(page, feedback->seconds / seconds);
        page_cell(page, "%s", figure_count(feedback->executions).text);
        page_cell(page, "%.0f", feedback->edges_paid);
        page_cell(page, "%.0f", feedback->crashes_paid);
    }
    page_table_end(page);
    if (matching > limit)
        page_paragraph(page, "%zu more were tried; --all lists them.", matching - limit);
}

/* As a C string, or as one for each message. */
static void put_preview(struct page *page, const struct sighting *sighting) {
    struct bytes session = {sighting->input, MIN(sighting->input_size, SESSION_PREVIEW_BYTES)};
    if (session_has_marks(session)) {
        char *brief = conversation_brief(session);
        page_cell(page, "%s%s", brief, sighting->input_size > session.size ? "..." : "");
        free(brief);
        return;
    }
    char text[4 * PREVIEW_BYTES + 1] = "", *end = text;
    for (size_t i = 0; i < MIN(sighting->input_size, PREVIEW_BYTES); i++) {
        uint8_t byte = sighting->input[i];
        bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        end += sprintf(end, plain ? "%c" : "\\x%02x", byte);
    }
    page_cell(page, "\"%s\"%s", text, sighting->input_size > PREVIEW_BYTES ? "..." : "");
}

static void put_sighting(struct page *page, const struct found_variable *variable,
                         const struct sighting *sighting) {
    const char *name = enumerator_name(variable, sighting->value);
    page_cell(page, "%s%s%s", name ? name : "", name ? " = " : "",
              numeral_of(variable, sighting->value).text);
    if (sighting->input) {
        page_cell(page, "%zu", sighting->input_size);
        put_preview(page, sighting);
    } else {
        page_cell(page, "-");
        page_cell(page, "(none kept)");
    }
}

static void put_unreached(struct page *page, const struct found_variable *variable) {
    char *names = NULL;
    size_t size = 0;
    FILE *list = must(open_memstream(&names, &size));
    for (size_t i = 0; i < variable->enumerator_count; i++)
        if (!find_sighting(variable, variable->enumerators[i].value))
            fprintf(list, "%s%s", ftell(list) ? ", " : "", variable->enumerators[i].name);
    must(fclose(list) == 0 ? names : NULL);
    if (size)
        page_paragraph(page, "  %s: %s",
                       variable->has_more_values ? "not known to be reached"
                                                 : "never reached in a trace or pool",
                       names);
    free(names);
}

static void put_variable(struct report *report, const struct found_variable *variable,
                         bool unfolded) {
    struct page *page = &report->page;
    size_t count = variable->sighting_count;
    bool ends_only = count > at_most(report, SHOWN_VALUES) && !has_label(variable, LABEL_ENUM);
    page_item_begin(page, unfolded, variable->name, "%s  %s: %s", variable->place, variable->label,
                    variable->reason);
    if (!count) {
        page_paragraph(page, "  %s; the latest traces did not reach it", variable->type);
        page_item_end(page);
        return;
    }
    page_paragraph(page, "  %s%s%s; %s%zu value%s%s", variable->type,
                   *variable->function ? " in " : "", variable->function,
                   variable->has_more_values ? "at least " : "", count, count == 1 ? "" : "s",
                   ends_only ? ", of which the least and the greatest:" : "");
    page_table_begin(page, "crc", "value", "bytes", "shortest input");
    for (size_t i = 0; i < count; i++)
        if (!ends_only || i == 0 || i == count - 1)
            put_sighting(page, variable, &variable->sightings[i]);
    page_table_end(page);
    put_unreached(page, variable);
    page_item_end(page);
}

/* Those beyond the best get one line each; constants and plain loops need --all. */
static void put_other_variables(struct report *report, size_t first) {
    const struct register_of *variables = &report->findings->variables;
    struct page *page = &report->page;
    size_t left_out = 0;
    page_heading(page, "Other variables");
    page_table_begin(page, "clll", "name", "declared at", "label", "reason");
    for (size_t i = first; i < variables->count; i++) {
        const struct found_variable *variable = variables->items[i];
        if (has_label(variable, LABEL_CONSTANT) || has_label(variable, LABEL_STATIC_COUNTER)) {
            left_out++;
            continue;
        }
        const char *const cells[] = {variable->name, variable->place, variable->label,
                                     variable->reason};
        for (size_t k = 0; k < ARRAY_LEN(cells); k++)
            page_cell(page, "%s", cells[k]);
    }
    page_table_end(page);
    page_paragraph(
        page,
        "--variable NAME shows the values of any; --all adds %zu constants and static counters.",
        left_out);
}

static void put_variables(struct report *report) {
    const struct register_of *variables = &report->findings->variables;
    size_t shown = 0, limit = at_most(report, SHOWN_VARIABLES);
    page_heading(&report->page, "Variables, the most useful first");
    for (size_t i = 0; i < variables->count && shown < limit; i++)
        if (variable_matches(variables->items[i], report->options->pattern))
            put_variable(report, variables->items[i], shown++ < UNFOLDED_VARIABLES);
    if (!shown)
        page_paragraph(&report->page, "No variable's name matches. A field is named type.field.");
    if (variables->count > limit)
        put_other_variables(report, limit);
}

/* Heads a row of figures, if this is the first of them. */
static void before_figure(struct report *report, size_t *count, const char *heading,
                          const char *key) {
    if ((*count)++)
        return;
    page_heading(&report->page, heading);
    page_paragraph(&report->page, "%s", key);
    put_markup(report, "<div class=\"figures\">\n");
}

static void put_maps(struct report *report) {
    const struct register_of *feedbacks = &report->findings->feedbacks;
    size_t count = 0;
    for (size_t i = 0; i < feedbacks->count; i++) {
        const struct found_feedback *feedback = feedbacks->items[i];
        if (!feedback->map.count || !feedback_matches(feedback, report->options->pattern))
            continue;
        before_figure(report, &count, "Pairs",
                      "Colour is the length of the shortest input that gets there.");
        draw_map(report->page.out, feedback);
    }
    put_markup(report, count ? "</div>\n" : "");
}

static void put_graphs(struct report *report) {
    const struct register_of *variables = &report->findings->variables;
    size_t count = 0;
    for (size_t i = 0; i < variables->count && count < at_most(report, SHOWN_GRAPHS); i++) {
        const struct found_variable *variable = variables->items[i];
        if (!has_label(variable, LABEL_ENUM) || !variable->transitions.count ||
            variable->sighting_count > GRAPH_NODE_LIMIT ||
            !variable_matches(variable, report->options->pattern))
            continue;
        before_figure(report, &count, "Transitions",
                      "Values run clockwise from the easiest to reach. Bold arrows are the "
                      "shortest ways in; hollow values were never seen.");
        draw_transitions(report->page.out, variable);
    }
    put_markup(report, count ? "</div>\n" : "");
}

void explain(FILE *out, const struct findings *findings, const struct explain_options *options) {
    struct report report = {{.out = out, .html = options->html}, findings, options};
    char *title = xformat("afl-sp report on %s", options->dir);
    page_begin(&report.page, title);
    free(title);
    put_instances(&report);
    if (options->html) {
        put_markup(&report, "<div class=\"figures\">\n");
        draw_course(out, findings);
        put_markup(&report, "</div>\n");
        put_maps(&report);
        put_graphs(&report);
    }
    put_crashes(&report);
    if (findings->feedbacks.count)
        put_feedbacks(&report);
    if (findings->variables.count) {
        put_variables(&report);
    } else {
        page_heading(&report.page, "Variables");
        page_paragraph(&report.page,
                       "None yet. They appear after the first epoch, if the target was "
                       "built with afl-sp-cc and AFL_SP_FEEDBACK is not none.");
    }
    page_end(&report.page);
}
