#include "sp_report/explain/page.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"

#include <stdarg.h>
#include <string.h>

#define COLUMN_LIMIT 12
#define PADDED_WIDTH_LIMIT 60 /* A longer cell pushes its own row out of line, not all. */

/* The policy makes sure that the page loads nothing and runs nothing. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --ink: #1c2330; --soft: #626c7d; --line: #d9dee7;\n"
    "  --paper: #f6f7f9; --card: #fff; --accent: #2563c9 }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e3e7ee; --soft: #9aa4b5;\n"
    "  --line: #353d4c; --paper: #14181f; --card: #1d222c; --accent: #74a7f7 } }\n"
    "body { font: 14px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
    "  max-width: 1140px; margin: 0 auto; padding: 8px 20px 48px; overflow-wrap: anywhere }\n"
    "h1 { font-size: 22px; margin-bottom: 4px } h2 { font-size: 17px; margin: 24px 0 8px }\n"
    "p { color: var(--soft); margin: 4px 0 8px }\n"
    "figure, details, .table { background: var(--card); border: 1px solid var(--line);\n"
    "  border-radius: 6px; padding: 8px 12px; margin: 0 0 8px; overflow-x: auto }\n"
    "details .table { border: 0; padding: 0 } summary { cursor: pointer }\n"
    "table { border-collapse: collapse; width: 100% } details table { width: auto }\n"
    "th, td { text-align: left; padding: 2px 16px 2px 0; vertical-align: top }\n"
    "th { color: var(--soft); font-weight: 500; white-space: nowrap } td { border-top: 1px solid "
    "var(--line) }\n"
    ".l { overflow-wrap: normal }\n"
    ".r { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
    "td.c, code, pre { font: 13px/1.6 ui-monospace, monospace; white-space: pre-wrap }\n"
    "code, figcaption { font-weight: 600 }\n"
    ".figures { display: grid; gap: 0 8px; grid-template-columns: repeat(auto-fill, "
    "minmax(min(100%, 340px), 1fr)) }\n"
    "svg { display: block; width: 100% } text { font-size: 11px; fill: var(--soft) }\n"
    ".grid { stroke: var(--line); fill: none } .solid { fill: var(--accent) }\n"
    ".series { fill: none; stroke-width: 1.8; stroke-linejoin: round }\n"
    ".edge { fill: none; stroke: var(--soft); opacity: .3 }\n"
    ".edge.way { stroke: var(--accent); stroke-width: 1.8; opacity: 1 }\n"
    ".unreached { fill: none; stroke: var(--soft); stroke-dasharray: 2 }\n"
    "</style>\n";

void put_escaped(FILE *out, const char *text) {
    char *escaped = escape_for_xml(text);
    fputs(escaped, out);
    free(escaped);
}

static void put_element(FILE *out, const char *tag, const char *text) {
    fprintf(out, "<%s>", tag);
    put_escaped(out, text);
    fprintf(out, "</%s>\n", tag);
}

static char *format_clean(const char *format, va_list arguments) {
    char *text = NULL;
    must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
    char *clean = escape_to_utf8(text);
    free(text);
    return clean;
}

void page_begin(struct page *page, const char *title) {
    if (!page->html) {
        page_paragraph(page, "%s", title);
        return;
    }
    fputs(head, page->out);
    put_element(page->out, "title", title);
    fputs("</head><body>\n", page->out);
    put_element(page->out, "h1", title);
}

void page_end(struct page *page) {
    if (page->html)
        fputs("</body></html>\n", page->out);
    free(page->cells);
}

void page_heading(struct page *page, const char *text) {
    if (page->html)
        put_element(page->out, "h2", text);
    else
        fprintf(page->out, "\n== %s ==\n", text);
}

void page_paragraph(struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_clean(format, arguments);
    va_end(arguments);
    if (page->html)
        put_element(page->out, "p", text);
    else
        fprintf(page->out, "%s\n", text);
    free(text);
}

void page_listing(struct page *page, const char *lines) {
    if (page->html && *lines)
        put_element(page->out, "pre", lines);
    for (const char *end; !page->html && *lines; lines = end + !!*end) {
        end = strchrnul(lines, '\n');
        page_paragraph(page, "    %.*s", (int)(end - lines), lines);
    }
}

void page_item_begin(struct page *page, bool unfolded, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *rest = format_clean(format, arguments);
    va_end(arguments);
    if (page->html) {
        fprintf(page->out, "<details%s><summary>", unfolded ? " open" : "");
        put_element(page->out, "code", name);
        put_escaped(page->out, rest);
        fputs("</summary>\n", page->out);
    } else {
        fputc('\n', page->out);
        page_paragraph(page, "%s  %s", name, rest);
    }
    free(rest);
}

void page_item_end(struct page *page) {
    if (page->html)
        fputs("</details>\n", page->out);
}

void page_table_begin(struct page *page, const char *layout, ...) {
    va_list titles;
    va_start(titles, layout);
    page->layout = layout;
    for (; *layout; layout++)
        page_cell(page, "%s", va_arg(titles, const char *));
    va_end(titles);
}

void page_cell(struct page *page, const char *format, ...) {
    page->cells = grow(page->cells, &page->cell_capacity, page->cell_count + 1, sizeof(char *));
    va_list arguments;
    va_start(arguments, format);
    page->cells[page->cell_count++] = format_clean(format, arguments);
    va_end(arguments);
}

static void put_html_table(const struct page *page, size_t columns) {
    fputs("<div class=\"table\"><table>\n", page->out);
    for (size_t i = 0; i < page->cell_count; i++) {
        const char *tag = i < columns ? "th" : "td";
        fprintf(page->out, "%s<%s class=\"%c\">", i % columns ? "" : "<tr>", tag,
                page->layout[i % columns]);
        put_escaped(page->out, page->cells[i]);
        fprintf(page->out, "</%s>%s", tag, (i + 1) % columns ? "" : "</tr>\n");
    }
    fputs("</table></div>\n", page->out);
}

static int width_of(const char *text) {
    int width = 0;
    for (; *text && width < PADDED_WIDTH_LIMIT; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void put_text_table(const struct page *page, size_t columns) {
    int widths[COLUMN_LIMIT] = {0};
    for (size_t i = 0; i < page->cell_count; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(page->cells[i]));
    for (size_t i = 0; i < page->cell_count; i++) {
        size_t column = i % columns;
        int padding = widths[column] - width_of(page->cells[i]);
        bool right = page->layout[column] == 'r', last = column + 1 == columns;
        fprintf(page->out, "  %*s%s%*s%s", right ? padding : 0, "", page->cells[i],
                right || last ? 0 : padding, "", last ? "\n" : "");
    }
}

void page_table_end(struct page *page) {
    size_t columns = MAX(strlen(page->layout), 1);
    if (page->html)
        put_html_table(page, columns);
    else
        put_text_table(page, columns);
    while (page->cell_count)
        free(page->cells[--page->cell_count]);
}
