/* fates.h: what became of the lines of --changed, put into words once for the log, JUnit and the
 * Markdown summary. Paths are one line of valid UTF-8, but are escaped for nothing else. */
#ifndef SP_REPORT_CI_FATES_H
#define SP_REPORT_CI_FATES_H

#include "sp_engine/change/change.h"

#define FATES (FATE_RAN + 1)

struct file_fates {
    char *path;
    size_t counts[FATES];
    /* Such as "3-7, 12"; NULL where the count is 0. A range may span lines without code. */
    char *ranges[FATES];
};

/* About lines that count neither as run nor as not run. */
struct fates_remark {
    const char *topic;
    char *sentence; /* Our own words. */
    char *places;   /* The first few paths. */
};

struct fates {
    char *headline;
    struct file_fates *files; /* Those with changed code; first those where some did not run. */
    size_t file_count;
    struct fates_remark remarks[FATE_NOT_RUN];
    size_t remark_count;
};

/* `executions` is the number of runs that the whole job has recorded. */
struct fates fates_describe(const struct change *change, uint64_t executions);
void fates_free(struct fates *fates);

/* The start of a list of ranges that may be very long, for the caller to free. */
char *fates_abridge(const char *ranges);

/* A few lines in the log. Does nothing if `change` is NULL. */
void fates_print(const struct change *change, uint64_t executions);

#endif
