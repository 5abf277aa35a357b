#include "sp_report/explain/layout.h"

#include "sp_base/alloc.h"
#include "sp_base/monotonic.h"
#include "sp_base/subprocess.h"
#include "sp_engine/exec/program.h"

#include <stdio.h>
#include <string.h>

#define POINTS_PER_INCH 72.0
#define PATIENCE_NS (10 * NS_PER_SECOND)
#define NUMBER_LIMIT 10000

static char *describe(const struct layout *layout) {
    char *text = NULL;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    fprintf(out,
            "digraph { rankdir=%s; nodesep=0.22; ranksep=%s;\n"
            "node [shape=box, fixedsize=true, label=\"\"]; edge [arrowsize=%.2f];\n",
            layout->sideways ? "LR" : "TB", layout->sideways ? "0.45" : "0.4",
            ARROWHEAD_LENGTH / 10);
    for (size_t i = 0; i < layout->box_count; i++)
        fprintf(out, "%zu [width=%.3f, height=%.3f];\n", i,
                layout->boxes[i].width / POINTS_PER_INCH,
                layout->boxes[i].height / POINTS_PER_INCH);
    /* To break circles, dot searches along the arrows in this order and turns those that lead back.
     */
    for (int leads = 1; leads >= 0; leads--)
        for (size_t i = 0; i < layout->arrow_count; i++)
            if (layout->arrows[i].leads == leads)
                fprintf(out, "%zu -> %zu [weight=%d];\n", layout->arrows[i].from,
                        layout->arrows[i].to, leads ? 4 : 1);
    fputs("}\n", out);
    return must(fclose(out) == 0 ? text : NULL);
}

/* Takes the next word of a line as a number. If it is no likely one, the line becomes NULL. */
static double take_number(char **line) {
    char *end = NULL;
    double number = *line ? strtod(*line, &end) : 0;
    *line = end != *line && number > -NUMBER_LIMIT && number < NUMBER_LIMIT ? end : NULL;
    return *line ? number : 0;
}

static size_t take_count(char **line) {
    double number = take_number(line);
    return number < 0 ? NUMBER_LIMIT : (size_t)number;
}

static struct point take_point(const struct layout *layout, char **line) {
    double x = take_number(line) * POINTS_PER_INCH;
    return (struct point){x, layout->height - take_number(line) * POINTS_PER_INCH};
}

static bool read_size(struct layout *layout, char *line) {
    take_number(&line); /* The scale, which is 1. */
    layout->width = take_number(&line) * POINTS_PER_INCH;
    layout->height = take_number(&line) * POINTS_PER_INCH;
    return line && layout->width > 0 && layout->height > 0;
}

static bool read_box(struct layout *layout, char *line) {
    size_t index = take_count(&line);
    if (index >= layout->box_count)
        return false;
    layout->boxes[index].centre = take_point(layout, &line);
    return line;
}

static bool read_arrow(struct layout *layout, char *line) {
    size_t from = take_count(&line), to = take_count(&line), count = take_count(&line);
    struct arrow *arrow = layout->arrows, *end = arrow + layout->arrow_count;
    while (arrow < end && (arrow->from != from || arrow->to != to))
        arrow++;
    if (arrow == end || arrow->points || count < 4 || count % 3 != 1)
        return false;
    arrow->points = xcalloc(count, sizeof *arrow->points);
    while (arrow->point_count < count)
        arrow->points[arrow->point_count++] = take_point(layout, &line);
    return line;
}

bool layout_read(struct layout *layout, char *plain) {
    char *line = strsep(&plain, "\n");
    if (strncmp(line, "graph ", 6) != 0 || !read_size(layout, line + 6))
        return false;
    size_t boxes = 0, arrows = 0;
    while ((line = strsep(&plain, "\n"))) {
        if (strncmp(line, "node ", 5) == 0 && read_box(layout, line + 5))
            boxes++;
        else if (strncmp(line, "edge ", 5) == 0 && read_arrow(layout, line + 5))
            arrows++;
        else
            break;
    }
    return line && strcmp(line, "stop") == 0 && boxes == layout->box_count &&
           arrows == layout->arrow_count;
}

static void forget_points(struct layout *layout) {
    for (size_t i = 0; i < layout->arrow_count; i++) {
        free(layout->arrows[i].points);
        layout->arrows[i].points = NULL;
        layout->arrows[i].point_count = 0;
    }
}

const char *layout_compute(struct layout *layout) {
    char *dot = program_find_in_path("dot");
    if (!dot)
        return "Graphs need the program dot: install the package graphviz.";
    char *graph = describe(layout), *const argv[] = {dot, "-Tplain", NULL};
    char *plain = subprocess_output(
        &(struct subprocess){.argv = argv, .input = graph, .patience_ns = PATIENCE_NS});
    forget_points(layout);
    bool is_whole = layout_read(layout, plain);
    free(plain);
    free(graph);
    free(dot);
    return is_whole ? NULL
                    : "The program dot failed, or took more than 10 seconds, so graphs are left "
                      "out. See that `dot -V` is that of the package graphviz.";
}

void layout_free(struct layout *layout) {
    forget_points(layout);
    free(layout->boxes);
    free(layout->arrows);
}
