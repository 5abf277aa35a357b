#include "sp_report/explain/page.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/explain/style.h"

#include <stdarg.h>
#include <string.h>

#define TEXT_WIDTH 100
#define LABEL_WIDTH 15
#define COLUMN_LIMIT 12
#define PADDED_WIDTH_LIMIT 60 /* A longer cell pushes its own row out of line, not all. */

/* The policy makes sure that the page loads nothing and runs nothing. */
static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n";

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

void put_bar(FILE *out, double percent) {
    fprintf(out, "<span class=\"bar\"><span style=\"width: %.0f%%\"></span></span>", percent);
}

static void put_clean(FILE *out, const char *text) {
    char *clean = escape_to_utf8(text);
    fputs(clean, out);
    free(clean);
}

/* Breaks lines at spaces. The first line has been begun, up to `margin`. */
static void put_wrapped(FILE *out, int margin, const char *text) {
    size_t room = (size_t)MAX(TEXT_WIDTH - margin, 1);
    while (strnlen(text, room + 1) > room) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space && !(space = strchr(text, ' ')))
            break;
        fprintf(out, "%.*s\n%*s", (int)(space - text), text, margin, "");
        text = space + 1;
    }
    fprintf(out, "%s\n", text);
}

void page_begin(struct page *page, const char *title) {
    if (!page->html)
        return;
    fprintf(page->out, "%s<style>\n%s</style>\n", head, style_sheet);
    put_element(page->out, "title", title);
    fputs("</head><body>\n", page->out);
    put_element(page->out, "h1", title);
}

void page_end(struct page *page) {
    page_markup(page, "</body></html>\n");
    free(page->cells);
}

void page_markup(struct page *page, const char *markup) {
    if (page->html)
        fputs(markup, page->out);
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
    if (page->html) {
        put_element(page->out, "p", text);
    } else {
        fprintf(page->out, "%*s", page->indent, "");
        put_wrapped(page->out, page->indent, text);
    }
    free(text);
}

/* Returns the column at which the text goes on. */
static int begin_fact(struct page *page, const char *label) {
    if (!page->html)
        return fprintf(page->out, "%*s%-*s", page->indent, "", LABEL_WIDTH, label);
    fputs("<div class=\"fact\">", page->out);
    put_element(page->out, "div", label);
    return 0;
}

void page_fact(struct page *page, const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_clean(format, arguments);
    va_end(arguments);
    if (*text) {
        int margin = begin_fact(page, label);
        if (page->html)
            put_element(page->out, "div", text);
        else
            put_wrapped(page->out, margin, text);
        page_markup(page, "</div>\n");
    }
    free(text);
}

void page_code_fact(struct page *page, const char *label, const char *code) {
    if (!*code)
        return;
    begin_fact(page, label);
    if (page->html)
        put_element(page->out, "code", code);
    else
        put_clean(page->out, code);
    fputs(page->html ? "</div>\n" : "\n", page->out);
}

void page_names(struct page *page, const char *label, const char *style, const struct names *names,
                size_t limit) {
    if (!names->count)
        return;
    size_t shown = names->count - 1 <= limit ? names->count : limit;
    char *rest =
        shown < names->count ? xformat(" and %zu more", names->count - shown) : xstrdup("");
    if (page->html) {
        begin_fact(page, label);
        fprintf(page->out, "<div class=\"names %s\">", style);
        for (size_t i = 0; i < shown; i++)
            put_element(page->out, "span", names->items[i]);
        fprintf(page->out, "%s</div></div>\n", rest);
    } else {
        char *list = NULL;
        for (size_t i = 0; i < shown; i++)
            append_text(&list, ", ", names->items[i]);
        page_fact(page, label, "%s%s", list ? list : "", rest);
        free(list);
    }
    free(rest);
}

void page_listing(struct page *page, const char *lines) {
    if (page->html && *lines)
        put_element(page->out, "pre", lines);
    for (const char *end; !page->html && *lines; lines = end + !!*end) {
        end = strchrnul(lines, '\n');
        char *line = xformat("%*s%.*s\n", page->indent, "", (int)(end - lines), lines);
        put_clean(page->out, line);
        free(line);
    }
}

void page_item_begin(struct page *page, bool unfolded, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *rest = format_clean(format, arguments);
    va_end(arguments);
    if (page->html) {
        fprintf(page->out, "<details%s><summary>", unfolded ? " open" : "");
        if (*name)
            put_element(page->out, "code", name);
        put_escaped(page->out, rest);
        fputs("</summary>\n", page->out);
    } else {
        fprintf(page->out, "%*s", page->indent, "");
        put_clean(page->out, name);
        fprintf(page->out, "%s%s\n", *name && *rest ? "  " : "", rest);
    }
    page->indent += 2;
    free(rest);
}

void page_item_end(struct page *page) {
    page->indent -= 2;
    page_markup(page, "</details>\n");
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

static int width_of(const char *text) {
    int width = 0;
    for (; *text && width < PADDED_WIDTH_LIMIT; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void put_html_row(const struct page *page, char *const *cells, const int *widths) {
    const char *tag = cells == page->cells ? "th" : "td";
    fputs("<tr>", page->out);
    for (size_t i = 0; page->layout[i]; i++) {
        if (!widths[i])
            continue;
        fprintf(page->out, "<%s class=\"%c\">", tag, page->layout[i]);
        put_escaped(page->out, cells[i]);
        if (page->layout[i] == 'b' && cells != page->cells)
            put_bar(page->out, strtod(cells[i], NULL));
        fprintf(page->out, "</%s>", tag);
    }
    fputs("</tr>\n", page->out);
}

static void put_text_row(const struct page *page, char *const *cells, const int *widths) {
    int spaces = page->indent; /* Owed, so that no line ends in any. */
    for (size_t i = 0; page->layout[i]; i++) {
        int padding = widths[i] ? widths[i] - width_of(cells[i]) : 0;
        bool right = strchr("rb", page->layout[i]);
        spaces += right ? padding : 0;
        if (widths[i] && *cells[i]) {
            fprintf(page->out, "%*s%s", spaces, "", cells[i]);
            spaces = 0;
        }
        spaces += (right ? 0 : padding) + (widths[i] ? 2 : 0);
    }
    fputc('\n', page->out);
}

void page_table_end(struct page *page) {
    size_t columns = MAX(strlen(page->layout), 1);
    int widths[COLUMN_LIMIT] = {0};
    for (size_t i = columns; i < page->cell_count; i++)
        if (*page->cells[i])
            widths[i % columns] = MAX(MAX(widths[i % columns], width_of(page->cells[i])),
                                      width_of(page->cells[i % columns]));
    if (page->cell_count > columns) {
        page_markup(page, "<div class=\"table\"><table>\n");
        for (size_t i = 0; i + columns <= page->cell_count; i += columns)
            (page->html ? put_html_row : put_text_row)(page, page->cells + i, widths);
        page_markup(page, "</table></div>\n");
    }
    while (page->cell_count)
        free(page->cells[--page->cell_count]);
}
