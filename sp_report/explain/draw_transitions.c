/* Values stand on a circle, clockwise from the top by the length of the shortest
 * input that reaches them, so a chain of states runs round the rim. */
#include "sp_report/explain/svg.h"

#include "sp_base/alloc.h"

#include <math.h>

#define NODE_RADIUS 4.5
#define DRAWN_TRANSITIONS 1024
#define LABEL_BYTES_LIMIT 24
#define LETTER_WIDTH 7.0

struct node {
    int64_t value;
    size_t input_size; /* SIZE_MAX if none is known. */
    bool reached;
    const struct link *way_in; /* The transition with the shortest input. */
    double x, y;
};

struct graph {
    const struct found_variable *variable;
    struct node nodes[GRAPH_NODE_LIMIT];
    size_t count;
    double centre;
};

static struct node *find_node(struct graph *graph, int64_t value) {
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i].value == value)
            return &graph->nodes[i];
    return NULL;
}

static int by_depth(const void *left, const void *right) {
    const struct node *a = left, *b = right;
    if (a->input_size != b->input_size)
        return a->input_size < b->input_size ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

static void collect_nodes(struct graph *graph) {
    const struct found_variable *variable = graph->variable;
    for (size_t i = 0; i < variable->sighting_count; i++) {
        const struct sighting *seen = &variable->sightings[i];
        graph->nodes[graph->count++] =
            (struct node){.value = seen->value,
                          .input_size = seen->input ? seen->input_size : SIZE_MAX,
                          .reached = true};
    }
    for (size_t i = 0; i < variable->enumerator_count && graph->count < GRAPH_NODE_LIMIT; i++)
        if (!find_node(graph, variable->enumerators[i].value))
            graph->nodes[graph->count++] =
                (struct node){.value = variable->enumerators[i].value, .input_size = SIZE_MAX};
    qsort(graph->nodes, graph->count, sizeof *graph->nodes, by_depth);
    for (size_t i = 0; i < variable->transitions.count; i++) {
        const struct link *link = &variable->transitions.items[i];
        struct node *to = find_node(graph, link->second);
        if (to && to != graph->nodes && link->first != link->second &&
            (!to->way_in || link->input_size < to->way_in->input_size))
            to->way_in = link;
    }
}

/* Bends to its right, so that the two ways between a pair stay apart. */
static void draw_edge(FILE *out, const struct graph *graph, const struct node *from,
                      const struct node *to, bool is_way_in) {
    if (from == to) {
        double inward = 7 / hypot(to->x - graph->centre, to->y - graph->centre);
        fprintf(out, "<circle class=\"edge\" cx=\"%.1f\" cy=\"%.1f\" r=\"6\"/>\n",
                to->x + (graph->centre - to->x) * inward, to->y + (graph->centre - to->y) * inward);
        return;
    }
    double bend_x = (from->x + to->x) / 2 - (to->y - from->y) / 6;
    double bend_y = (from->y + to->y) / 2 + (to->x - from->x) / 6;
    double length = hypot(to->x - bend_x, to->y - bend_y);
    double dx = (to->x - bend_x) / length, dy = (to->y - bend_y) / length;
    double x = to->x - dx * (NODE_RADIUS + 1), y = to->y - dy * (NODE_RADIUS + 1);
    fprintf(out,
            "<path class=\"edge%s\" d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1fM%.1f %.1fL%.1f %.1fL%.1f "
            "%.1f\"/>\n",
            is_way_in ? " way" : "", from->x, from->y, bend_x, bend_y, x, y, x - 5 * dx + 3 * dy,
            y - 5 * dy - 3 * dx, x, y, x - 5 * dx - 3 * dy, y - 5 * dy + 3 * dx);
}

/* Long names differ at their ends. The caller frees it. */
static char *label_of(const struct found_variable *variable, int64_t value) {
    const char *name = enumerator_name(variable, value);
    if (!name)
        return xstrdup(numeral_of(variable, value).text);
    size_t excess = strlen(name) - MIN(strlen(name), LABEL_BYTES_LIMIT);
    return xformat("%s%s", excess ? "..." : "", name + excess);
}

/* Labels point away from the centre, and none is upside down. */
static void draw_node(FILE *out, const struct graph *graph, const struct node *node) {
    char *label = label_of(graph->variable, node->value);
    double degrees = atan2(node->y - graph->centre, node->x - graph->centre) * 180 / M_PI;
    bool left = fabs(degrees) > 90;
    fprintf(out,
            "<g transform=\"translate(%.1f %.1f) rotate(%.1f)\"><circle class=\"%s\" r=\"%.1f\"/>",
            node->x, node->y, left ? degrees + 180 : degrees, node->reached ? "solid" : "unreached",
            NODE_RADIUS);
    svg_label(out, left ? -9 : 9, 0, left ? "end" : "start", label);
    fputs("</g>\n", out);
    free(label);
}

static void place_nodes(struct graph *graph) {
    double margin = 0;
    for (size_t i = 0; i < graph->count; i++) {
        char *label = label_of(graph->variable, graph->nodes[i].value);
        margin = fmax(margin, 16 + LETTER_WIDTH * (double)strlen(label));
        free(label);
    }
    double radius = fmax(fmax(FIGURE_WIDTH / 2.0 - margin, 90), 2.2 * (double)graph->count);
    graph->centre = radius + margin;
    for (size_t i = 0; i < graph->count; i++) {
        double angle = 2 * M_PI * (double)i / (double)graph->count;
        graph->nodes[i].x = graph->centre + radius * sin(angle);
        graph->nodes[i].y = graph->centre - radius * cos(angle);
    }
}

void draw_transitions(FILE *out, const struct found_variable *variable) {
    struct graph graph = {.variable = variable};
    collect_nodes(&graph);
    place_nodes(&graph);
    figure_begin(out, variable->name, 2 * graph.centre, 2 * graph.centre);
    for (size_t i = 0; i < variable->transitions.count; i++) {
        const struct link *link = &variable->transitions.items[i];
        const struct node *from = find_node(&graph, link->first),
                          *to = find_node(&graph, link->second);
        if (from && to && (i < DRAWN_TRANSITIONS || to->way_in == link))
            draw_edge(out, &graph, from, to, to->way_in == link);
    }
    for (size_t i = 0; i < graph.count; i++)
        draw_node(out, &graph, &graph.nodes[i]);
    figure_end(out);
}
