/* labels.h: the last known label of each variable, whether from this run, an earlier
 * run or another instance. Traces reach only part of a large
 * program, and these stand in for the rest. Fresh traces always overrule it. */
#ifndef SP_ENGINE_STATE_LABELS_H
#define SP_ENGINE_STATE_LABELS_H

#include "sp_classify/classify.h"

struct known_label {
    uint64_t variable; /* Its id. */
    enum label label;
};

struct label_list {
    struct known_label *items;
    size_t count;
};

struct labels;

/* The catalog is borrowed, and may grow. Variables are given by their index in it. */
struct labels *labels_new(const struct catalog *catalog);
void labels_free(struct labels *labels); /* Accepts NULL. */

/* Takes a label from a checkpoint or a peer. */
void labels_hear(struct labels *labels, uint32_t variable, enum label label);

/* Learns an epoch's verdicts, and then fills in those that are unseen or were warned of. */
void labels_update(struct labels *labels, struct verdict *verdicts);

/* For a checkpoint: all that is known. The caller frees the items. */
struct label_list labels_all(const struct labels *labels);

/* For peers: the labels of these variables, and some of the unstable. Only what the last
 * epoch saw for itself, or two instances would keep a mistake alive between them. */
struct label_list labels_news(const struct labels *labels, const uint32_t *variables, size_t count);

#endif
