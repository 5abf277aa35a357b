#include "sp_engine/state/labels.h"

#include "sp_base/alloc.h"

#define UNSTABLE_NEWS_LIMIT 256

struct line {
    uint8_t label;
    bool first_hand, warned;
};

struct labels {
    const struct catalog *catalog;
    struct line *lines;
    size_t count;
};

struct labels *labels_new(const struct catalog *catalog) {
    struct labels *labels = xcalloc(1, sizeof *labels);
    labels->catalog = catalog;
    return labels;
}

void labels_free(struct labels *labels) {
    if (labels)
        free(labels->lines);
    free(labels);
}

static void follow_catalog(struct labels *labels) {
    if (labels->count == labels->catalog->variable_count)
        return;
    labels->lines = xrealloc(labels->lines, labels->catalog->variable_count, sizeof *labels->lines);
    while (labels->count < labels->catalog->variable_count)
        labels->lines[labels->count++] = (struct line){.label = LABEL_UNSEEN};
}

void labels_hear(struct labels *labels, uint32_t variable, enum label label) {
    follow_catalog(labels);
    struct line *line = &labels->lines[variable];
    line->warned |= label == LABEL_UNSTABLE;
    if (!line->first_hand && label != LABEL_UNSEEN)
        line->label = label;
}

void labels_update(struct labels *labels, struct verdict *verdicts) {
    follow_catalog(labels);
    for (size_t v = 0; v < labels->count; v++) {
        struct line *line = &labels->lines[v];
        struct verdict *verdict = &verdicts[v];
        line->first_hand = verdict->label != LABEL_UNSEEN;
        if (line->warned && verdict->label != LABEL_UNSTABLE) {
            line->first_hand = false;
            verdict->label = LABEL_UNSTABLE;
            verdict->reason = "an earlier run or another instance found it so";
        } else if (!line->first_hand && line->label != LABEL_UNSEEN) {
            verdict->label = line->label;
            verdict->reason = "it was so when last seen, here or by another instance";
        }
        line->label = verdict->label;
        line->warned = false;
    }
}

static void list(const struct labels *labels, size_t variable, struct label_list *known) {
    known->items[known->count++] = (struct known_label){labels->catalog->variables[variable].id,
                                                        labels->lines[variable].label};
}

struct label_list labels_all(const struct labels *labels) {
    struct label_list known = {xcalloc(labels->count, sizeof *known.items), 0};
    for (size_t v = 0; v < labels->count; v++)
        if (labels->lines[v].label != LABEL_UNSEEN)
            list(labels, v, &known);
    return known;
}

struct label_list labels_news(const struct labels *labels, const uint32_t *variables,
                              size_t count) {
    struct label_list known = {xcalloc(count + UNSTABLE_NEWS_LIMIT, sizeof *known.items), 0};
    for (size_t v = 0; v < labels->count && known.count < UNSTABLE_NEWS_LIMIT; v++)
        if (labels->lines[v].first_hand && labels->lines[v].label == LABEL_UNSTABLE)
            list(labels, v, &known);
    for (size_t i = 0; i < count; i++)
        if (variables[i] < labels->count && labels->lines[variables[i]].first_hand)
            list(labels, variables[i], &known);
    return known;
}
