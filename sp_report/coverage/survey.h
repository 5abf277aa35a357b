/* survey.h: what a campaign has covered of the source, and what stands in its way, read from its
 * output folder. The folder is not trusted. Every string here is one line of valid UTF-8, and lasts
 * until survey_free(). */
#ifndef SP_REPORT_COVERAGE_SURVEY_H
#define SP_REPORT_COVERAGE_SURVEY_H

#include "sp_base/files.h"

/* Every `inputs` is a number of queue entries: at least so many reach the place. What ran only at
 * start-up or in a crash counts 1. */

struct covered_line {
    uint32_t number, inputs;
};

/* The instances of a template, and the copies of an inline function, are one. */
struct covered_function {
    const char *name;
    uint32_t line, inputs;
    uint32_t lines, lines_run;
};

struct covered_file {
    const char *path;       /* As the compiler knew it; mostly absolute. */
    const char *short_path; /* The shortest end of that which no other file has. */
    /* Those that hold code, ascending. One is left out if the optimiser has left no way to tell
     * whether it ran. */
    struct covered_line *lines;
    size_t line_count, lines_run;
    struct covered_function *functions; /* By line. */
    size_t function_count;
};

/* A way on from code that ran, which no input took. */
struct blocker {
    const struct covered_file *file;
    uint32_t line;
    uint32_t next_line; /* In that file, the first that the test hides; or 0. */
    const char *function;
    const char *test; /* With its outcome: "session.flags & 4 was never true". */
    uint32_t inputs;  /* That reach the test; 0 if the blocker is no test. */
    uint32_t
        hidden_lines;   /* Behind it, calls included, and not behind one that is listed before. */
    const char *hides;  /* The largest functions among those: "inflate, crc32". May be empty. */
    const char *values; /* Those seen: "0, 1, 8 and others". May be empty. */
    const char *cure;   /* One or two sentences. */
};

/* A function that nothing calls, and that the harness could. */
struct unused_entry {
    const struct covered_file *file;
    uint32_t line;
    const char *function;
    uint32_t hidden_lines; /* As a blocker's. */
};

struct survey {
    struct covered_file *files; /* By path. None if there is no coverage to show. */
    size_t file_count;
    size_t lines, lines_run;
    size_t lines_out_of_reach; /* No call or pointer leads to them from code that ran. */
    struct blocker *blockers;  /* Those that hide the most, first. */
    size_t blocker_count;
    struct unused_entry *unused; /* Likewise. */
    size_t unused_count;
    struct names remarks; /* Sentences: why there is no coverage, or why it may be too low. */
    struct names owned;
};

/* Unites the coverage of these instances' folders. Each list is cut at `blocker_limit`. */
struct survey *survey_load(const struct names *instance_dirs, size_t blocker_limit);
void survey_free(struct survey *survey); /* Accepts NULL. */

#endif
