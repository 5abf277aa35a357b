/* page.h: a document of headings, paragraphs and tables, written as plain text
 * or as HTML. Whatever goes through these functions stays text. */
#ifndef SP_REPORT_EXPLAIN_PAGE_H
#define SP_REPORT_EXPLAIN_PAGE_H

#include "sp_base/files.h"

#include <stdio.h>

#define PRINTF_AT(index) __attribute__((format(printf, index, (index) + 1)))

struct page {
    FILE *out;
    bool html;
    int indent; /* Of text. */
    /* The table being filled. */
    const char *layout;
    char **cells;
    size_t cell_count, cell_capacity;
};

void page_begin(struct page *page, const char *title);
void page_end(struct page *page);
void page_heading(struct page *page, const char *text);

/* As text, it is broken into lines of 100 columns. */
void page_paragraph(struct page *page, const char *format, ...) PRINTF_AT(2);

/* Written as it is, and only to HTML. */
void page_markup(struct page *page, const char *markup);

/* A paragraph with a label in the margin. One of code is never broken. If it is empty, it is left
 * out. */
void page_fact(struct page *page, const char *label, const char *format, ...) PRINTF_AT(3);
void page_code_fact(struct page *page, const char *label, const char *code);

/* A fact that lists names, the first `limit` of them. `style` is a class of the style sheet. */
void page_names(struct page *page, const char *label, const char *style, const struct names *names,
                size_t limit);

/* Whole lines, which keep their layout. */
void page_listing(struct page *page, const char *lines);

/* A titled part that holds any of the others. A browser can fold it. `name` is code, and may be
 * empty. */
void page_item_begin(struct page *page, bool unfolded, const char *name, const char *format, ...)
    PRINTF_AT(4);
void page_item_end(struct page *page);

/* `layout` has a letter for each column: l for words, r for numbers, c for code, and b for a
 * percentage, which gets a bar in HTML. That many titles follow it. Cells then fill the rows from
 * left to right. A table without rows is left out, and so is a column without content. */
void page_table_begin(struct page *page, const char *layout, ...);
void page_cell(struct page *page, const char *format, ...) PRINTF_AT(2);
void page_table_end(struct page *page);

/* For those who write markup themselves: text, fit for content or an attribute. */
void put_escaped(FILE *out, const char *text);
void put_bar(FILE *out, double percent);

/* The ending of a noun that is counted. */
static inline const char *plural(double count) {
    return count == 1 ? "" : "s";
}

#endif
