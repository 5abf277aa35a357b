#include "sp_report/explain/svg.h"

#include "sp_base/alloc.h"
#include "sp_report/figures.h"

#include <math.h>

enum { LEFT = 42, RIGHT = FIGURE_WIDTH - 6, TOP = 10, BOTTOM = 110, HEIGHT = 130 };

enum measure { EDGES, CELLS, STATE_SHARE, MEASURES };

static double height_of(const struct course_point *point, enum measure measure) {
    return measure == EDGES   ? point->edges
           : measure == CELLS ? point->cells
                              : 100 * point->state_share;
}

/* An even number with few digits, so that its half reads well too. */
static double round_up(double value) {
    double unit = 2 * pow(10, floor(log10(fmax(value / 4, 1))));
    return fmax(1, ceil(value / unit)) * unit;
}

static void draw_axes(FILE *out, double seconds, double top) {
    for (int half = 0; half <= 2; half++) {
        double y = BOTTOM + (TOP - BOTTOM) * half / 2.0;
        fprintf(out, "<path class=\"grid\" d=\"M%d %.1fH%d\"/>\n", LEFT, y, RIGHT);
        svg_label(out, LEFT - 5, y, "end", figure_count(top * half / 2).text);
    }
    svg_label(out, LEFT, BOTTOM + 12, "start", "0");
    svg_label(out, RIGHT, BOTTOM + 12, "end", figure_time((uint64_t)(seconds * 1000)).text);
}

static void draw_chart(FILE *out, const struct register_of *instances, enum measure measure) {
    static const char *const captions[] = {"Edges covered", "States held (cells in all pools)",
                                           "Time given to state (%)"};
    static const char *const colours[] = {"var(--accent)", "#e0782b", "#2a9d6a",
                                          "#c8477d",       "#8a63d2", "#a08a1c"};
    double seconds = 0.001, top = measure == STATE_SHARE ? 100 : 1;
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance *instance = instances->items[i];
        for (size_t k = 0; k < instance->course_length; k++) {
            seconds = fmax(seconds, instance->course[k].seconds);
            top = fmax(top, height_of(&instance->course[k], measure));
        }
    }
    top = round_up(top);
    figure_begin(out, captions[measure], FIGURE_WIDTH, HEIGHT);
    draw_axes(out, seconds, top);
    for (size_t i = 0; i < instances->count; i++) {
        const struct instance *instance = instances->items[i];
        if (measure != EDGES && !instance->infers)
            continue;
        fprintf(out, "<polyline class=\"series\" style=\"stroke: %s\" points=\"",
                colours[i % ARRAY_LEN(colours)]);
        for (size_t k = 0; k < instance->course_length; k++)
            fprintf(out, "%.1f,%.1f ",
                    LEFT + (RIGHT - LEFT) * instance->course[k].seconds / seconds,
                    BOTTOM + (TOP - BOTTOM) * height_of(&instance->course[k], measure) / top);
        fputc('"', out);
        svg_end_with_tip(out, "polyline", instance->name);
    }
    figure_end(out);
}

void draw_course(FILE *out, const struct findings *findings) {
    for (enum measure measure = EDGES; measure < MEASURES; measure++)
        draw_chart(out, &findings->instances, measure);
}
