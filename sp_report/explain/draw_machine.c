#include "sp_report/explain/svg.h"

#include "sp_base/alloc.h"
#include "sp_report/explain/layout.h"
#include "sp_report/explain/sketch.h"

#include <math.h>

#define LETTER_WIDTH 7.3 /* Of the style sheet's monospace font. */
#define LINE_HEIGHT 16.0
#define PADDING 5.0
#define START_SIZE 10.0
#define MARGIN 8.0
#define WIDEST 1250.0 /* A wider graph would have to shrink too much to fit the page. */

static struct layout measure(const struct sketch *sketch) {
    struct layout layout = {xcalloc(sketch->node_count, sizeof(struct box)),
                            xcalloc(sketch->arrow_count, sizeof(struct arrow)), sketch->node_count,
                            sketch->arrow_count, .sideways = true};
    layout.boxes[0] = (struct box){.width = START_SIZE, .height = START_SIZE};
    for (size_t i = 1; i < sketch->node_count; i++) {
        const struct names *lines = &sketch->nodes[i].lines;
        size_t letters = 3;
        for (size_t k = 0; k < lines->count; k++)
            letters = MAX(letters, strlen(lines->items[k]));
        layout.boxes[i] = (struct box){.width = LETTER_WIDTH * (double)letters + 4 * PADDING,
                                       .height = LINE_HEIGHT * (double)lines->count + 2 * PADDING};
    }
    for (size_t i = 0; i < sketch->arrow_count; i++) {
        const struct step *step = sketch->arrows[i];
        layout.arrows[i] = (struct arrow){sketch->node_of[step->from], sketch->node_of[step->to],
                                          .leads = step->is_way_in};
    }
    return layout;
}

static void draw_arrowhead(FILE *out, struct point before, struct point base) {
    double length = fmax(hypot(base.x - before.x, base.y - before.y), 0.001) / ARROWHEAD_LENGTH;
    double dx = (base.x - before.x) / length, dy = (base.y - before.y) / length;
    fprintf(out, "<polygon points=\"%.1f,%.1f %.1f,%.1f %.1f,%.1f\"/>", base.x + dx, base.y + dy,
            base.x + dy / 2, base.y - dx / 2, base.x - dy / 2, base.y + dx / 2);
}

static void draw_arrow(FILE *out, const struct machine *machine, const struct step *step,
                       const struct arrow *arrow) {
    fprintf(out, "<g class=\"step%s\"><title>", step->is_way_in ? " way" : "");
    put_escaped(out, step->from == MACHINE_START ? "start" : machine->states.items[step->from]);
    fputs(" \u2192 ", out);
    put_escaped(out, machine->states.items[step->to]);
    fputs("</title><path d=\"", out);
    for (size_t i = 0; i < arrow->point_count; i++)
        fprintf(out, "%c%.1f,%.1f", "MC "[MIN(i, 2)], arrow -> points[i].x, arrow->points[i].y);
    fputs("\"/>", out);
    draw_arrowhead(out, arrow->points[arrow->point_count - 2],
                   arrow->points[arrow->point_count - 1]);
    fputs("</g>\n", out);
}

static void draw_node(FILE *out, const struct sketch *sketch, const struct sketch_node *node,
                      const struct box *box) {
    double left = box->centre.x - box->width / 2, top = box->centre.y - box->height / 2;
    fputs("<g class=\"state", out);
    for (size_t hub = 0; hub < sketch->hub_count; hub++)
        if (sketch->hubs[hub] == node->state)
            fprintf(out, " hub hub%zu", hub);
    fprintf(out, "\"><rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"6\"/>", left,
            top, box->width, box->height);
    for (size_t i = 0; i < node->lines.count; i++)
        svg_label(out, box->centre.x, top + PADDING + LINE_HEIGHT * ((double)i + 0.5), "middle",
                  node->lines.items[i]);
    double x = left + box->width + 2;
    for (size_t hub = sketch->hub_count; hub--;)
        if (node->hubs >> hub & 1)
            fprintf(out, "<circle class=\"hub%zu\" cx=\"%.1f\" cy=\"%.1f\" r=\"4.5\"/>", hub,
                    x -= 10, top + box->height);
    fputs("</g>\n", out);
}

static bool has_stray_state(const struct machine *machine) {
    size_t ways_in = 0;
    for (size_t i = 0; i < machine->step_count; i++)
        ways_in += machine->steps[i].is_way_in;
    return ways_in < machine->states.count;
}

static void put_key(FILE *out, const struct machine *machine, const struct sketch *sketch) {
    if (has_stray_state(machine))
        fputs("<p class=\"key\">A state with no blue arrow was reached in a way that no trace "
              "shows.</p>\n",
              out);
    if (!sketch->ways_in_only && !sketch->hub_count)
        return;
    fputs("<p class=\"key\">", out);
    if (machine->variable->successions.count && sketch->ways_in_only)
        fputs("Each command follows the one that succeeded before it in the shortest input.", out);
    else if (sketch->ways_in_only)
        fputs("There are too many transitions to draw: these are the usual ways in.", out);
    else
        fputs("A dot stands for an arrow:", out);
    for (size_t hub = 0; hub < sketch->hub_count; hub++) {
        fprintf(out, " <span class=\"hub%zu\">\u25cf</span> to ", hub);
        put_escaped(out, machine->states.items[sketch->hubs[hub]]);
    }
    fputs("</p>\n", out);
}

static void draw_graph(FILE *out, const struct machine *machine, const struct sketch *sketch,
                       const struct layout *layout) {
    double width = layout->width + 2 * MARGIN;
    /* It may shrink by a third to fit. Beyond that its card scrolls. */
    fprintf(out,
            "<svg class=\"machine\" role=\"img\" viewBox=\"%.0f %.0f %.0f %.0f\" "
            "style=\"max-width: %.0fpx; min-width: %.0fpx\" aria-label=\"",
            -MARGIN, -MARGIN, width, layout->height + 2 * MARGIN, width, width * 2 / 3);
    put_escaped(out, machine->variable->title);
    fputs("\">\n", out);
    for (size_t i = 0; i < sketch->arrow_count; i++)
        draw_arrow(out, machine, sketch->arrows[i], &layout->arrows[i]);
    if (machine->start_count)
        fprintf(out, "<circle class=\"start\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>\n",
                layout->boxes[0].centre.x, layout->boxes[0].centre.y, START_SIZE / 2);
    for (size_t i = 1; i < sketch->node_count; i++)
        draw_node(out, sketch, &sketch->nodes[i], &layout->boxes[i]);
    fputs("</svg>\n", out);
    put_key(out, machine, sketch);
}

const char *draw_machine(FILE *out, const struct machine *machine) {
    struct sketch *sketch = sketch_of(machine);
    struct layout layout = measure(sketch);
    const char *problem = layout_compute(&layout);
    double sideways_width = layout.width;
    if (!problem && sideways_width > WIDEST) {
        layout.sideways = false;
        problem = layout_compute(&layout);
    }
    if (!problem && layout.width > sideways_width) {
        layout.sideways = true;
        problem = layout_compute(&layout);
    }
    if (!problem)
        draw_graph(out, machine, sketch, &layout);
    layout_free(&layout);
    sketch_free(sketch);
    return problem;
}
