#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/listing.h"

#define QUOTED_BYTES 120

static void quote_line(struct page *page, const char *label, const struct source_text *source,
                       uint32_t number) {
    if (number - 1 >= source->line_count)
        return;
    const char *line = source->lines[number - 1];
    line += strspn(line, " \t");
    char *text = xformat("%.*s%s", QUOTED_BYTES, line, strlen(line) > QUOTED_BYTES ? "..." : "");
    page_code_fact(page, label, text);
    free(text);
}

static void quote(struct page *page, const struct blocker *blocker, const char *source_dir) {
    struct source_text source = source_text_read(blocker->file, source_dir);
    if (!page->html)
        quote_line(page, "source", &source, blocker->line);
    else if (blocker->line - 1 < source.line_count)
        listing_write(page->out, &source, blocker->file, blocker->line);
    quote_line(page, "never ran", &source, blocker->next_line);
    source_text_free(&source);
}

static void begin_blocker(struct page *page, const struct blocker *blocker, bool unfolded) {
    char *place = xformat("%s:%u", blocker->file->short_path, blocker->line);
    page_item_begin(page, unfolded, place, "in %s, hides %u line%s%s%s", blocker->function,
                    blocker->hidden_lines, plural(blocker->hidden_lines), page->html ? ": " : "",
                    page->html ? blocker->test : "");
    free(place);
}

static void put_in_full(struct page *page, const struct blocker *blocker, bool unfolded,
                        const char *source_dir) {
    begin_blocker(page, blocker, unfolded);
    quote(page, blocker, source_dir);
    if (!page->html)
        page_fact(page, "test", "%s", blocker->test);
    if (blocker->inputs)
        page_fact(page, "reached by", "%u input%s", blocker->inputs, plural(blocker->inputs));
    page_fact(page, "values seen", "%s", blocker->values);
    page_fact(page, "behind it", "%s", blocker->hides);
    page_fact(page, "likely cure", "%s", blocker->cure);
    page_item_end(page);
}

static void put_unused(struct page *page, const struct survey *survey, size_t limit) {
    if (!survey->unused_count)
        return;
    page_heading(page, "Never called");
    page_paragraph(page, "Nothing calls these functions. The harness could.");
    page_table_begin(page, "clr", "function", "defined at", "lines behind it");
    for (size_t i = 0; i < MIN(survey->unused_count, limit); i++) {
        const struct unused_entry *entry = &survey->unused[i];
        page_cell(page, "%s", entry->function);
        page_cell(page, "%s:%u", entry->file->short_path, entry->line);
        page_cell(page, "%u", entry->hidden_lines);
    }
    page_table_end(page);
}

void put_blockers(struct report *report) {
    const struct survey *survey = report->survey;
    struct page *page = &report->page;
    if (survey->blocker_count)
        page_heading(page, "Blockers");
    for (size_t i = 0; i < MIN(survey->blocker_count, at_most(report, 3, 10)); i++) {
        const struct blocker *blocker = &survey->blockers[i];
        if (!is_brief(report)) {
            put_in_full(page, blocker, i < 3, report->options->source_dir);
            continue;
        }
        begin_blocker(page, blocker, true);
        page_paragraph(page, "%s. %s", blocker->test, blocker->cure);
        page_item_end(page);
    }
    if (!is_brief(report))
        put_unused(page, survey, at_most(report, 0, 8));
}

void explain_blockers(FILE *out, const struct survey *survey, const char *source_dir) {
    struct page page = {.out = out};
    page_paragraph(&page, survey->blocker_count
                              ? "The branches that no input took, by the code that they hide."
                              : "No branch that was never taken hides any code.");
    for (size_t i = 0; i < survey->remarks.count; i++)
        page_paragraph(&page, "%s", survey->remarks.items[i]);
    for (size_t i = 0; i < survey->blocker_count; i++) {
        fputc('\n', out);
        put_in_full(&page, &survey->blockers[i], true, source_dir);
    }
    put_unused(&page, survey, SIZE_MAX);
    page_end(&page);
}
