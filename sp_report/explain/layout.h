/* layout.h: where a graph's boxes and arrows go, as Graphviz's `dot` decides. It is told only
 * numbers and answers in numbers, so no text of the target's passes through it. Lengths are in
 * points, and y runs downwards. */
#ifndef SP_REPORT_EXPLAIN_LAYOUT_H
#define SP_REPORT_EXPLAIN_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>

#define ARROWHEAD_LENGTH 7.0

struct point {
    double x, y;
};

struct box {
    double width, height;
    struct point centre;
};

/* No two have the same ends. */
struct arrow {
    size_t from, to;
    bool leads; /* It is to be short and straight. */
    /* A start, and three more for each Bezier curve. The last is the base of the arrowhead. */
    struct point *points;
    size_t point_count;
};

/* The caller fills in the sizes of the boxes and the ends of the arrows. */
struct layout {
    struct box *boxes;
    struct arrow *arrows;
    size_t box_count, arrow_count;
    bool sideways; /* From left to right, and not from the top down. */
    double width, height;
};

/* Fills in the rest. Returns NULL, or a sentence with the cause and the cure. */
const char *layout_compute(struct layout *layout);

/* The same from what `dot -Tplain` printed, which it cuts up. False unless that places it all. */
bool layout_read(struct layout *layout, char *plain);

/* Frees the boxes, the arrows and their points. */
void layout_free(struct layout *layout);

#endif
