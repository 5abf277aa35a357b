/* svg.h: what the drawings share. */
#ifndef SP_REPORT_EXPLAIN_SVG_H
#define SP_REPORT_EXPLAIN_SVG_H

#include "sp_report/explain/drawings.h"

#define FIGURE_WIDTH 340

static inline void figure_begin(FILE *out, const char *caption, double width, double height) {
    fputs("<figure><figcaption>", out);
    put_escaped(out, caption);
    fprintf(out, "</figcaption><svg role=\"img\" viewBox=\"0 0 %.0f %.0f\" aria-label=\"", width,
            height);
    put_escaped(out, caption);
    fputs("\">\n", out);
}

static inline void figure_end(FILE *out) {
    fputs("</svg></figure>\n", out);
}

/* `anchor` is "start", "middle" or "end". */
static inline void svg_label(FILE *out, double x, double y, const char *anchor, const char *text) {
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" dy=\".35em\" text-anchor=\"%s\">", x, y, anchor);
    put_escaped(out, text);
    fputs("</text>\n", out);
}

/* Ends a shape's opening tag and the shape, with text that shows under the pointer. */
static inline void svg_end_with_tip(FILE *out, const char *tag, const char *tip) {
    fputs("><title>", out);
    put_escaped(out, tip);
    fprintf(out, "</title></%s>\n", tag);
}

#endif
