/* A heat map of a pair of variables. Colour is the length of the shortest input
 * that reaches a point, so it shows distance from the start. */
#include "sp_report/explain/svg.h"

#include "sp_base/alloc.h"
#include "sp_report/figures.h"

#include <math.h>

enum {
    LEFT = 44,
    TOP = 6,
    WIDTH = FIGURE_WIDTH - LEFT - 4,
    HEIGHT = 200,
    BIN_LIMIT = 96,
    SHADES = 24
};

struct axis {
    const struct found_variable *variable;
    bool takes_second;        /* Of a link's two values. */
    uint64_t least, greatest; /* As ranks. */
    uint64_t bin_width;
    size_t bins;
};

/* Turns a value into an unsigned number of the same order, and back. */
static uint64_t flip(const struct axis *axis, uint64_t value) {
    return value ^ (uint64_t)axis->variable->is_signed << 63;
}

static uint64_t rank_of(const struct axis *axis, const struct link *link) {
    return flip(axis, axis->takes_second ? link->second : link->first);
}

static struct axis measure_axis(const struct found_feedback *feedback, int index) {
    struct axis axis = {
        .variable = feedback->variables[index], .takes_second = index, .least = UINT64_MAX};
    for (size_t i = 0; i < feedback->map.count; i++) {
        axis.least = MIN(axis.least, rank_of(&axis, &feedback->map.items[i]));
        axis.greatest = MAX(axis.greatest, rank_of(&axis, &feedback->map.items[i]));
    }
    uint64_t range = axis.greatest - axis.least;
    axis.bin_width = MAX(range / BIN_LIMIT + 1, (uint64_t)1 << (feedback->plan.shift[index] & 63));
    axis.bins = range / axis.bin_width + 1;
    return axis;
}

static size_t bin_of(const struct axis *axis, const struct link *link) {
    return (rank_of(axis, link) - axis->least) / axis->bin_width;
}

/* From blue through purple to amber; `heat` is from 0 to 1. */
static void put_fill(FILE *out, double heat) {
    fprintf(out, " fill=\"hsl(%.0f 75%% %.0f%%)\"", 205 + 195 * heat, 42 + 10 * heat);
}

static struct numeral end_of(const struct axis *axis, uint64_t rank) {
    int64_t value = (int64_t)flip(axis, rank);
    struct numeral numeral = numeral_of(axis->variable, value);
    if (strlen(numeral.text) > 6)
        snprintf(numeral.text, sizeof numeral.text, "%.0e",
                 axis->variable->is_signed ? (double)value : (double)rank);
    return numeral;
}

static void draw_frame(FILE *out, const struct axis *across, const struct axis *down,
                       size_t longest) {
    const double bottom = TOP + HEIGHT, legend = bottom + 30;
    fprintf(out, "<rect class=\"grid\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n", LEFT, TOP,
            WIDTH, HEIGHT);
    svg_label(out, LEFT, bottom + 11, "start", end_of(across, across->least).text);
    svg_label(out, LEFT + WIDTH / 2.0, bottom + 11, "middle", across->variable->name);
    svg_label(out, LEFT + WIDTH, bottom + 11, "end", end_of(across, across->greatest).text);
    svg_label(out, LEFT - 4, TOP + 5, "end", end_of(down, down->least).text);
    svg_label(out, LEFT - 4, bottom - 5, "end", end_of(down, down->greatest).text);
    fprintf(out, "<g transform=\"translate(%d %d) rotate(-90)\">", LEFT - 12, TOP + HEIGHT / 2);
    svg_label(out, 0, 0, "middle", down->variable->name);
    fputs("</g>\n", out);
    svg_label(out, LEFT, legend, "start", "input bytes: 0");
    for (int shade = 0; shade < SHADES; shade++) {
        fprintf(out, "<rect x=\"%d\" y=\"%.0f\" width=\"6\" height=\"8\"", LEFT + 90 + 6 * shade,
                legend - 4);
        put_fill(out, shade / (SHADES - 1.0));
        fputs("/>", out);
    }
    svg_label(out, LEFT + 95 + 6 * SHADES, legend, "start", figure_count((double)longest).text);
}

/* A bin takes the least input size of its points, or stays 0. Returns the greatest bin. */
static size_t fill_bins(size_t *bins, const struct links *map, const struct axis *across,
                        const struct axis *down) {
    for (size_t i = 0; i < map->count; i++) {
        const struct link *link = &map->items[i];
        size_t *bin = &bins[bin_of(down, link) * across->bins + bin_of(across, link)];
        *bin = *bin ? MIN(*bin, link->input_size) : link->input_size;
    }
    size_t longest = 1;
    for (size_t i = 0; i < across->bins * down->bins; i++)
        longest = MAX(longest, bins[i]);
    return longest;
}

void draw_map(FILE *out, const struct found_feedback *feedback) {
    struct axis across = measure_axis(feedback, 0), down = measure_axis(feedback, 1);
    if (down.greatest - down.least > across.greatest - across.least) {
        struct axis wider = down;
        down = across;
        across = wider;
    }
    size_t *bins = xcalloc(across.bins * down.bins, sizeof *bins);
    size_t longest = fill_bins(bins, &feedback->map, &across, &down);
    figure_begin(out, feedback->name, FIGURE_WIDTH, TOP + HEIGHT + 40);
    fprintf(out,
            "<g class=\"map\" shape-rendering=\"crispEdges\" transform=\"translate(%d %d) scale(%f "
            "%f)\">\n",
            LEFT, TOP, WIDTH / (double)across.bins, HEIGHT / (double)down.bins);
    for (size_t i = 0; i < across.bins * down.bins; i++) {
        if (!bins[i])
            continue;
        fprintf(out, "<rect x=\"%zu\" y=\"%zu\" width=\"1\" height=\"1\"", i % across.bins,
                i / across.bins);
        put_fill(out, (double)bins[i] / (double)longest);
        fputs("/>", out);
    }
    fputs("</g>\n", out);
    draw_frame(out, &across, &down, longest);
    figure_end(out);
    free(bins);
}
