/* page.h: a document of headings, paragraphs and tables, written as plain text
 * or as HTML. Whatever goes through these functions stays text. */
#ifndef SP_REPORT_EXPLAIN_PAGE_H
#define SP_REPORT_EXPLAIN_PAGE_H

#include <stdbool.h>
#include <stdio.h>

#define PRINTF_AT(index) __attribute__((format(printf, index, (index) + 1)))

struct page {
    FILE *out;
    bool html;
    /* The table being filled. */
    const char *layout;
    char **cells;
    size_t cell_count, cell_capacity;
};

void page_begin(struct page *page, const char *title);
void page_end(struct page *page);
void page_heading(struct page *page, const char *text);
void page_paragraph(struct page *page, const char *format, ...) PRINTF_AT(2);

/* Whole lines, which keep their layout. */
void page_listing(struct page *page, const char *lines);

/* A titled part that holds paragraphs and tables. A browser can fold it. */
void page_item_begin(struct page *page, bool unfolded, const char *name, const char *format, ...)
    PRINTF_AT(4);
void page_item_end(struct page *page);

/* `layout` has a letter for each column: l for words, r for numbers, c for code.
 * That many titles follow it. Cells then fill the rows from left to right. */
void page_table_begin(struct page *page, const char *layout, ...);
void page_cell(struct page *page, const char *format, ...) PRINTF_AT(2);
void page_table_end(struct page *page);

/* For those who write markup themselves: text, fit for content or an attribute. */
void put_escaped(FILE *out, const char *text);

#endif
