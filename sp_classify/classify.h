/* classify.h: from summaries to features and labels. */
#ifndef SP_CLASSIFY_CLASSIFY_H
#define SP_CLASSIFY_CLASSIFY_H

#include "sp_classify/summary.h"

enum rules { RULES_DEFAULT, RULES_PAPER };

enum label {
    LABEL_UNSEEN, /* No trace stored to it. */
    LABEL_CONSTANT,
    LABEL_BOOLEAN,
    LABEL_STATIC_COUNTER,
    LABEL_DYNAMIC_COUNTER,
    LABEL_ENUM,
    LABEL_SIZE_CORRELATED,
    LABEL_UNKNOWN,
    /* Not among the published labels. */
    LABEL_FLAGS,
    LABEL_WALKER,
    LABEL_DATA, /* Input bytes, checksums and the like. */
    LABEL_UNSTABLE,
    LABEL_COUNT
};

/* "static counter" and so on. */
const char *label_name(enum label label);

/* The published features keep their names. */
struct features {
    uint32_t traces;
    uint32_t nuniq, nmod; /* nuniq is 257 for "more than 256". */
    double tmisc, mvisc, mvv, avscr, c, lsp, seglen;
    int64_t least, greatest;
    double mean_events;   /* Per trace. */
    uint32_t max_objects; /* Distinct holding structs in one run; capped. */
};

struct verdict {
    enum label label;
    const char *reason; /* A static phrase that names the rule. */
    struct features features;
    const int64_t *values; /* Those seen, ascending; capped. Borrowed from the summaries. */
    uint32_t value_count;
};

/* Returns one verdict per variable of the catalog, for the caller to free().
 * `unstable` has an entry per variable, or is NULL; the published rules ignore it.
 * Another call on the same summaries ends the loan of `values`. */
struct verdict *classify(struct summaries *summaries, const bool *unstable, enum rules rules);

#endif
