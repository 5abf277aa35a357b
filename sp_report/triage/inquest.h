/* inquest.h: the pieces of work that triage is made of. Each runs the target and brings the summary
 * up to date; when to do which, and for how long, is for triage.h to say. */
#ifndef SP_REPORT_TRIAGE_INQUEST_H
#define SP_REPORT_TRIAGE_INQUEST_H

#include "sp_report/triage/group.h"
#include "sp_report/triage/stenographer.h"

#define MINIMISING_ATTEMPTS 3

/* All are borrowed. */
struct inquest {
    struct summary *summary;
    struct examiner *examiner;
    struct stenographer *stenographer; /* NULL unless inputs are sessions. */
};

/* A file to examine. */
struct suspect {
    char *path, *feedback; /* The latter may be NULL. */
    bool is_hang;
    bool is_stray;          /* It is in neither crashes/ nor hangs/, and may be a sequence. */
    struct sequence inputs; /* What its process had run before; examining appends the file. */
};

/* Files it in a group if it fails again, for which it is tried many times until `insist_until_ns`.
 * Returns RERUN_CLEAN if it did not, or cannot be read. */
enum rerun inquest_examine(const struct inquest *inquest, struct suspect *suspect,
                           uint64_t insist_until_ns);

/* Files an examined crash that would not come again, but that the campaign has met so often that
 * it must be believed. */
void inquest_file_repeated(const struct inquest *inquest, const struct suspect *suspect, int signal,
                           size_t times);

/* Runs the input of a group from an earlier job, and closes the group only on proof. Returns false
 * if that was cut short. */
bool inquest_recheck(const struct inquest *inquest, json_t *group, uint64_t insist_until_ns);

/* One attempt, of at most `runs` runs. Unless `by_count`, a run that takes far longer than the
 * crash did is given up early. */
void inquest_minimise(const struct inquest *inquest, json_t *group, size_t runs, bool by_count);

/* What the target prints for the input, for the caller to free. */
char *inquest_last_words(const struct inquest *inquest, struct bytes input);

#endif
