#include "sp_report/explain/parts.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/listing.h"

/* What a page may hold of source and of functions, without --all. With their markup these come to
 * less than 10 MB. */
#define SOURCE_BYTES (3 << 20)
#define FUNCTION_ROWS 10000
#define LEADING_FILES 12
#define UNFOLDED_FUNCTIONS 20

/* Rounded down, so that 100% means all. */
static unsigned percent(size_t part, size_t whole) {
    return whole ? (unsigned)(100 * part / whole) : 0;
}

/* The most lines that never ran, first. Files that no input entered come last: they are mostly
 * parts of a library that the harness is not meant for. */
static int by_need(const void *left, const void *right) {
    const struct covered_file *a = *(void *const *)left, *b = *(void *const *)right;
    if (!a->lines_run != !b->lines_run)
        return ORDER(b->lines_run, a->lines_run);
    size_t a_missed = a->line_count - a->lines_run, b_missed = b->line_count - b->lines_run;
    return a_missed != b_missed ? ORDER(b_missed, a_missed) : strcmp(a->path, b->path);
}

/* The caller frees the array. */
static const struct covered_file **order_files(const struct survey *survey) {
    const struct covered_file **files = xcalloc(survey->file_count, sizeof(void *));
    for (size_t i = 0; i < survey->file_count; i++)
        files[i] = &survey->files[i];
    qsort(files, survey->file_count, sizeof(void *), by_need);
    return files;
}

static void put_summary(struct page *page, const struct survey *survey) {
    size_t functions = 0, functions_run = 0;
    for (size_t i = 0; i < survey->file_count; i++)
        for (size_t k = 0; k < survey->files[i].function_count; k++, functions++)
            functions_run += survey->files[i].functions[k].inputs > 0;
    char *beyond = xformat(" No call leads to %zu of the other lines.", survey->lines_out_of_reach);
    if (survey->file_count)
        page_paragraph(page, "%zu of %zu lines ran (%u%%), in %zu of %zu function%s.%s",
                       survey->lines_run, survey->lines, percent(survey->lines_run, survey->lines),
                       functions_run, functions, plural((double)functions),
                       survey->lines_out_of_reach ? beyond : "");
    free(beyond);
    for (size_t i = 0; i < survey->remarks.count; i++)
        page_paragraph(page, "%s", survey->remarks.items[i]);
}

static void put_line_counts(struct page *page, size_t run, size_t all) {
    page_cell(page, "%zu", all);
    page_cell(page, "%zu", all - run);
    page_cell(page, "%u%%", percent(run, all));
}

static void put_functions(struct page *page, const struct covered_file *file) {
    page_table_begin(page, "crrrrb", "function", "line", "inputs", "lines", "never ran", "ran");
    for (size_t i = 0; i < file->function_count; i++) {
        const struct covered_function *function = &file->functions[i];
        page_cell(page, "%s", function->name);
        page_cell(page, "%u", function->line);
        page_cell(page, "%u", function->inputs);
        put_line_counts(page, function->lines_run, function->lines);
    }
    page_table_end(page);
}

struct room {
    size_t source_bytes, function_rows;
};

static void put_source(struct report *report, const struct covered_file *file, struct room *room) {
    struct source_text source = source_text_read(file, report->options->source_dir);
    /* Each line's number and count take about as much as its text. */
    size_t cost = MAX(source.size, 20 * source.line_count);
    if (source.problem) {
        page_paragraph(&report->page, "%s", source.problem);
    } else if (cost > room->source_bytes) {
        page_paragraph(&report->page, "The source is left out to keep the page small: see --all.");
    } else {
        room->source_bytes -= cost;
        page_paragraph(&report->page, "Beside each line's number: the inputs that reach it.");
        listing_write(report->page.out, &source, file, 0);
    }
    source_text_free(&source);
}

static void put_file(struct report *report, const struct covered_file *file, struct room *room) {
    struct page *page = &report->page;
    unsigned share = percent(file->lines_run, file->line_count);
    fputs("<details><summary><code>", page->out);
    put_escaped(page->out, file->short_path);
    fprintf(page->out, "</code><span class=\"r\">%zu of %zu lines<b>%u%%</b>", file->lines_run,
            file->line_count, share);
    put_bar(page->out, share);
    fputs("</span></summary>\n", page->out);
    if (file->function_count <= room->function_rows) {
        room->function_rows -= file->function_count;
        page_item_begin(page, file->function_count <= UNFOLDED_FUNCTIONS || !file->lines_run, "",
                        "%zu function%s", file->function_count,
                        plural((double)file->function_count));
        put_functions(page, file);
        page_item_end(page);
    } else {
        page_paragraph(page, "The functions are left out to keep the page small: see --all.");
    }
    if (file->lines_run || report->options->all)
        put_source(report, file, room);
    fputs("</details>\n", page->out);
}

static void put_folded_files(struct report *report, const struct covered_file **files) {
    size_t count = report->survey->file_count;
    struct room room = {at_most(report, 0, SOURCE_BYTES), at_most(report, 0, FUNCTION_ROWS)};
    page_markup(&report->page, "<div class=\"files\">\n");
    for (size_t i = 0; i < count; i++) {
        if (i == LEADING_FILES)
            page_item_begin(&report->page, false, "", "%zu more file%s", count - i,
                            plural((double)(count - i)));
        put_file(report, files[i], &room);
    }
    if (count > LEADING_FILES)
        page_item_end(&report->page);
    page_markup(&report->page, "</div>\n");
}

static void put_file_table(struct page *page, const struct covered_file **files, size_t count) {
    page_table_begin(page, "crrb", "file", "lines", "never ran", "ran");
    for (size_t i = 0; i < count; i++) {
        page_cell(page, "%s", files[i]->short_path);
        put_line_counts(page, files[i]->lines_run, files[i]->line_count);
    }
    page_table_end(page);
}

void put_coverage(struct report *report) {
    const struct survey *survey = report->survey;
    if (!survey->file_count && !survey->remarks.count)
        return;
    page_heading(&report->page, "Coverage");
    put_summary(&report->page, survey);
    const struct covered_file **files = order_files(survey);
    if (report->page.html && survey->file_count)
        put_folded_files(report, files);
    else if (survey->file_count > 1)
        put_file_table(&report->page, files, MIN(survey->file_count, at_most(report, 5, 0)));
    free(files);
}

void explain_coverage(FILE *out, const struct survey *survey) {
    struct page page = {.out = out};
    put_summary(&page, survey);
    const struct covered_file **files = order_files(survey);
    for (size_t i = 0; i < survey->file_count; i++) {
        const struct covered_file *file = files[i];
        fputc('\n', out);
        page_item_begin(&page, true, file->short_path, "%zu of %zu lines ran (%u%%)",
                        file->lines_run, file->line_count,
                        percent(file->lines_run, file->line_count));
        put_functions(&page, file);
        page_item_end(&page);
    }
    free(files);
    page_end(&page);
}
