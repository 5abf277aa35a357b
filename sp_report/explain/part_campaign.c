/* What the campaign spent, and what it found. */
#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/figures.h"

#include <math.h>

#define SHOWN_FEEDBACKS 20

static double edges_of(const struct instance *instance) {
    return instance->course_length ? instance->course[instance->course_length - 1].edges : 0;
}

struct sum {
    struct instance all;
    double edges;
};

/* Work adds up. Instances share their finds, so of those the greatest counts. */
static struct sum sum_up(const struct register_of *instances) {
    struct sum sum = {.all.name = "(all)"};
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance *one = instances->items[i];
        sum.edges = fmax(sum.edges, edges_of(one));
        sum.all.seconds += one->seconds;
        sum.all.executions += one->executions;
        sum.all.crashes += one->crashes;
        sum.all.queue_size = fmax(sum.all.queue_size, one->queue_size);
    }
    return sum;
}

static struct figure time_of(const struct instance *instance) {
    return figure_time((uint64_t)(instance->seconds * 1000));
}

static void put_instance_row(struct page *page, const struct instance *instance, double edges) {
    page_cell(page, "%s", instance->name);
    page_cell(page, "%s", time_of(instance).text);
    page_cell(page, "%s", figure_count(instance->executions).text);
    page_cell(page, "%.0f", edges);
    page_cell(page, "%.0f", instance->queue_size);
    page_cell(page, "%.0f", instance->crashes);
}

static void put_instances(struct page *page, const struct register_of *instances,
                          const struct sum *sum) {
    page_table_begin(page, "lrrrrr", "instance", "time", "executions", "edges", "queue", "crashes");
    for (size_t i = 0; i < instances->count; i++)
        put_instance_row(page, instances->items[i], edges_of(instances->items[i]));
    put_instance_row(page, &sum->all, sum->edges);
    page_table_end(page);
}

static void put_tiles(struct report *report, const struct sum *sum) {
    FILE *out = report->page.out;
    const struct survey *survey = report->survey;
    size_t groups = report->findings->crash_groups.count;
    double found = groups ? (double)groups : sum->all.crashes;
    fprintf(out, "<div class=\"tiles\"><div%s><b>%.0f</b>%s%s</div>\n",
            found > 0 ? " class=\"alarm\"" : "", found,
            groups || found == 0 ? "finding" : "crashing input", plural(found));
    if (survey && survey->lines)
        fprintf(out, "<div><b>%zu%%</b>of %s lines ran</div>\n",
                100 * survey->lines_run / survey->lines, figure_count((double)survey->lines).text);
    fprintf(out,
            "<div><b>%.0f</b>edges</div><div><b>%.0f</b>inputs in the queue</div>\n"
            "<div><b>%s</b>executions</div><div><b>%s</b>of fuzzing</div></div>\n",
            sum->edges, sum->all.queue_size, figure_count(sum->all.executions).text,
            time_of(&sum->all).text);
}

void put_totals(struct report *report) {
    const struct findings *findings = report->findings;
    struct page *page = &report->page;
    size_t count = findings->instances.count;
    struct sum sum = sum_up(&findings->instances);
    if (page->html)
        put_tiles(report, &sum);
    else
        page_paragraph(page,
                       "%s of fuzzing%s: %s executions, %.0f edges, %.0f input%s in the queue.",
                       time_of(&sum.all).text, count > 1 ? " in all" : "",
                       figure_count(sum.all.executions).text, sum.edges, sum.all.queue_size,
                       plural(sum.all.queue_size));
    if (count > 1 && count <= at_most(report, 4, 8))
        put_instances(page, &findings->instances, &sum);
    for (size_t i = 0; i < findings->problems.count; i++) {
        const char *problem = findings->problems.items[i];
        if (page->html)
            page_paragraph(page, "%s", problem);
        else
            page_listing(page, problem);
    }
}

/* A crash comes at the end of its conversation. */
static void put_conversation(struct page *page, const char *text, size_t limit) {
    const char *start = text + strlen(text);
    for (size_t lines = 0; start > text && lines < limit; lines++)
        for (start--; start > text && start[-1] != '\n';)
            start--;
    if (start > text)
        page_listing(page, "...");
    page_listing(page, start);
}

static void put_group(struct report *report, const struct crash_group *group, size_t index) {
    struct page *page = &report->page;
    page_item_begin(page, index < 3, group->title, "%s, %.0f saved%s%s", group->status,
                    group->crashes, *group->feedback ? ", found by " : "", group->feedback);
    if (index < at_most(report, 2, SIZE_MAX)) {
        if (!strstr(group->title, group->stack))
            page_fact(page, "stack", "%s", group->stack);
        if (!strstr(group->command, group->input))
            page_code_fact(page, "input", group->input);
        page_code_fact(page, "reproduce", group->command);
    }
    if (index < at_most(report, 1, SIZE_MAX))
        put_conversation(page, group->conversation, at_most(report, 10, SIZE_MAX));
    page_item_end(page);
}

void put_findings(struct report *report) {
    const struct register_of *groups = &report->findings->crash_groups;
    struct page *page = &report->page;
    double saved = sum_up(&report->findings->instances).all.crashes;
    size_t shown = MIN(groups->count, at_most(report, 6, SIZE_MAX));
    if (page->html && !shown && saved == 0)
        return; /* The first tile has said so. */
    page_heading(page, "Findings");
    for (size_t i = 0; i < shown; i++)
        put_group(report, groups->items[i], i);
    if (shown < groups->count)
        page_paragraph(page, "And %zu more, which --all lists.", groups->count - shown);
    else if (!shown && saved > 0)
        page_paragraph(page, "%.0f input%s in crashes/, not yet confirmed or grouped.", saved,
                       plural(saved));
    else if (!shown)
        page_paragraph(page, "None.");
}

static void put_feedback_row(struct page *page, const struct found_feedback *feedback,
                             double seconds) {
    page_cell(page, "%s", feedback->name);
    page_cell(page, "%s", feedback->status);
    page_cell(page, "%.0f", feedback->cells);
    page_cell(page, "%.2fs", feedback->seconds);
    page_cell(page, "%.1f%%", 100 * feedback->seconds / seconds);
    page_cell(page, "%s", figure_count(feedback->executions).text);
    page_cell(page, "%.0f", feedback->edges_paid);
    page_cell(page, "%.0f", feedback->crashes_paid);
}

void put_feedbacks(struct report *report) {
    const struct register_of *feedbacks = &report->findings->feedbacks;
    const char *pattern = report->options->pattern;
    struct page *page = &report->page;
    double seconds = 1e-9;
    size_t matching = 0, limit = report->options->all ? SIZE_MAX : SHOWN_FEEDBACKS;
    for (size_t i = 0; i < feedbacks->count; i++) {
        seconds += ((const struct found_feedback *)feedbacks->items[i])->seconds;
        matching += feedback_matches(feedbacks->items[i], pattern);
    }
    if (!matching)
        return;
    page_heading(page, "Feedbacks");
    page_item_begin(page, false, "", "%zu tried; what %s cost, and paid in new edges and crashes",
                    matching, matching > limit ? "the best" : "each");
    page_table_begin(page, "clrrbrrr", "feedback", "status", "cells", "time", "of state time",
                     "executions", "edges", "crashes");
    for (size_t i = 0, shown = 0; i < feedbacks->count && shown < limit; i++)
        if (feedback_matches(feedbacks->items[i], pattern)) {
            put_feedback_row(page, feedbacks->items[i], seconds);
            shown++;
        }
    page_table_end(page);
    page_item_end(page);
}
