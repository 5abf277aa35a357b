#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/drawings.h"

static void put_course(struct report *report) {
    struct page *page = &report->page;
    page_heading(page, "Over time");
    page_markup(page, "<div class=\"figures\">\n");
    draw_course(page->out, report->findings);
    page_markup(page, "</div>\n");
}

void explain(FILE *out, const struct findings *findings, const struct survey *survey,
             const struct explain_options *options) {
    struct report report = {{.out = out, .html = options->html}, findings, survey, options, false};
    char *title = xformat("afl-sp report on %s", options->dir);
    page_begin(&report.page, title);
    free(title);
    put_totals(&report);
    if (options->pattern) {
        put_chosen_variables(&report);
    } else {
        put_findings(&report);
        put_state(&report);
        put_coverage(&report);
        put_blockers(&report);
        if (options->html)
            put_course(&report);
    }
    if (is_brief(&report))
        fputs("\nMore: --html, --variable NAME, --coverage, --blockers, --all\n", out);
    else
        put_feedbacks(&report);
    page_end(&report.page);
}
