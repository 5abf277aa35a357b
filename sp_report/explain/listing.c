#include "sp_report/explain/listing.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/page.h"
#include "sp_report/figures.h"

#define LINE_BYTES 240
#define LINES_BEFORE 2
#define LINES_AFTER 4

enum shade { PLAIN, RAN, MISSED, MARKED };

/* Lines of one shade share an element, which keeps a large page small. */
static void change_shade(FILE *out, enum shade *now, enum shade next) {
    static const char *const classes[] = {[RAN] = "ran", [MISSED] = "missed", [MARKED] = "marked"};
    if (next != *now && *now != PLAIN)
        fputs("</span>", out);
    if (next != *now && next != PLAIN)
        fprintf(out, "<span class=\"%s\">", classes[next]);
    *now = next;
}

static void put_line(FILE *out, size_t number, const char *inputs, const char *line) {
    char text[LINE_BYTES + 1];
    bool is_cut = snprintf(text, sizeof text, "%s", line) > LINE_BYTES;
    fprintf(out, "<i>%5zu %5s </i>", number, inputs);
    put_escaped(out, text);
    fputs(is_cut ? "...\n" : "\n", out);
}

void listing_write(FILE *out, const struct source_text *source, const struct covered_file *file,
                   uint32_t marked) {
    size_t first = MAX(marked, LINES_BEFORE + 1) - LINES_BEFORE;
    size_t last = MIN(source->line_count, marked ? (size_t)marked + LINES_AFTER : SIZE_MAX);
    const struct covered_line *next = file->lines, *end = next + file->line_count;
    enum shade shade = PLAIN;
    fputs("<pre class=\"source\">", out);
    for (size_t number = first; number <= last; number++) {
        while (next < end && next->number < number)
            next++;
        bool is_code = next < end && next->number == number;
        enum shade own = !is_code ? PLAIN : next->inputs ? RAN : MISSED;
        change_shade(out, &shade, number == marked ? MARKED : own);
        put_line(out, number, is_code ? figure_count(next->inputs).text : "",
                 source->lines[number - 1]);
    }
    change_shade(out, &shade, PLAIN);
    fputs("</pre>\n", out);
}
