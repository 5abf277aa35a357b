#include "sp_report/explain/sketch.h"

#include "sp_base/alloc.h"

#define FEW_ARROWS 16 /* So many can always be read. */
#define LEAST_HUB_SOURCES 4
#define LEAST_SHARERS 3
#define LABEL_LIMIT 40 /* Bytes in a line. */

static bool is_side_step(const struct step *step) {
    return !step->is_way_in && step->from != MACHINE_START;
}

/* Returns how many steps still need an arrow. */
static size_t choose_hubs(struct sketch *sketch, const struct machine *machine) {
    size_t sources[MACHINE_START] = {0}, arrows = machine->step_count;
    for (size_t i = 0; i < machine->step_count; i++)
        sources[machine->steps[i].to] += is_side_step(&machine->steps[i]);
    while (sketch->hub_count < HUB_LIMIT && arrows > FEW_ARROWS) {
        size_t most = 0;
        for (size_t state = 1; state < machine->states.count; state++)
            most = sources[state] > sources[most] ? state : most;
        if (sources[most] < MAX(LEAST_HUB_SOURCES, machine->states.count / 3))
            break;
        sketch->hubs[sketch->hub_count++] = most;
        arrows -= sources[most];
        sources[most] = 0;
    }
    return arrows;
}

/* Long names differ at their ends. */
static void add_to_label(struct names *lines, const char *name) {
    size_t length = strlen(name), excess = length - MIN(length, LABEL_LIMIT);
    char **last = lines->count ? &lines->items[lines->count - 1] : NULL;
    if (last && strlen(*last) + 2 + length <= LABEL_LIMIT)
        append_text(last, "  ", name);
    else
        names_add(lines, xformat("%s%s", excess ? "..." : "", name + excess));
}

static void make_nodes(struct sketch *sketch, const struct machine *machine) {
    size_t parent[MACHINE_START], dead_ends[MACHINE_START + 1] = {0};
    size_t shared[MACHINE_START + 1] = {0}; /* By parent. */
    bool leads_on[MACHINE_START + 1] = {0};
    const struct step *end = machine->steps + machine->step_count;
    for (size_t state = 0; state < MACHINE_START; state++)
        parent[state] = state;
    for (const struct step *step = machine->steps; step < end; step++)
        if (step->is_way_in && sketch->ways_in_only) {
            parent[step->to] = step->from;
            leads_on[step->from] = true;
        }
    for (size_t state = 0; state < machine->states.count; state++)
        dead_ends[parent[state]] += !leads_on[state];
    sketch->node_count = 1;
    for (size_t state = 0; state < machine->states.count; state++) {
        bool shares = !leads_on[state] && dead_ends[parent[state]] >= LEAST_SHARERS;
        size_t node = shares ? shared[parent[state]] : 0;
        if (!node)
            sketch->nodes[node = sketch->node_count++].state = state;
        if (shares)
            shared[parent[state]] = node;
        sketch->node_of[state] = node;
        add_to_label(&sketch->nodes[node].lines, machine->states.items[state]);
    }
}

static void add_step(struct sketch *sketch, const struct step *step) {
    for (size_t hub = 0; hub < sketch->hub_count && is_side_step(step); hub++)
        if (sketch->hubs[hub] == step->to) {
            sketch->nodes[sketch->node_of[step->from]].hubs |= 1U << hub;
            return;
        }
    bool speaks_for_node = sketch->nodes[sketch->node_of[step->to]].state == step->to;
    if (!sketch->ways_in_only || (step->is_way_in && speaks_for_node))
        sketch->arrows[sketch->arrow_count++] = step;
}

struct sketch *sketch_of(const struct machine *machine) {
    struct sketch *sketch = xcalloc(1, sizeof *sketch);
    sketch->ways_in_only =
        choose_hubs(sketch, machine) > FEW_ARROWS + 3 * machine->states.count / 2;
    if (sketch->ways_in_only)
        sketch->hub_count = 0;
    make_nodes(sketch, machine);
    sketch->arrows = xcalloc(machine->step_count, sizeof(struct step *));
    for (size_t i = 0; i < machine->step_count; i++)
        add_step(sketch, &machine->steps[i]);
    return sketch;
}

void sketch_free(struct sketch *sketch) {
    for (size_t i = 0; i < sketch->node_count; i++)
        names_free(&sketch->nodes[i].lines);
    free(sketch->arrows);
    free(sketch);
}
