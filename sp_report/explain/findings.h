/* findings.h: what a campaign has learnt, read from its output folder and merged
 * over its instances. The folder is not trusted, may be in use, and is never
 * written. Every string here is one line of valid UTF-8. */
#ifndef SP_REPORT_EXPLAIN_FINDINGS_H
#define SP_REPORT_EXPLAIN_FINDINGS_H

#include "sp_engine/kinds/kinds.h"
#include "sp_mutate/bytes.h"

#include <jansson.h>

#define SIGHTING_LIMIT 256
#define PREVIEW_BYTES 40
#define SESSION_PREVIEW_BYTES 160

/* A value, and the shortest input known to reach it. */
struct sighting {
    int64_t value;
    size_t input_size;
    uint8_t *input; /* NULL if none was kept. Only SESSION_PREVIEW_BYTES, unless whole ones were
                       asked for. */
};

/* Two values that go together: a transition, or a point of a map. */
struct link {
    int64_t first, second;
    size_t input_size;
};

struct links {
    struct link *items;
    size_t count, capacity;
};

struct value_name {
    const char *name;
    int64_t value;
};

struct found_variable {
    const char *name, *place, *function, *type, *label, *reason;
    const char *stores; /* "file:line, line, file:line" */
    bool is_signed;
    double traces;
    double worth; /* That of its best feedback. */
    struct value_name *enumerators;
    size_t enumerator_count;
    struct sighting *sightings; /* Ascending. Beyond the limit, only new extremes enter. */
    size_t sighting_count, sighting_capacity;
    bool has_more_values;
    struct links transitions;
};

struct found_feedback {
    const char *name, *status;
    enum kind_number kind; /* FEEDBACK_KINDS if it is of a later version. */
    struct sp_plan plan;
    bool is_annotation;
    struct found_variable *variables[SP_CELL_DIMENSIONS]; /* NULL for one that is unknown. */
    double seconds, executions, cells, edges_paid, crashes_paid;
    bool is_mapped; /* It was chosen to show its first two variables. */
    struct links map;
};

struct course_point {
    double seconds, edges, cells, state_share;
};

struct instance {
    const char *name;
    double seconds, executions, queue_size, crashes, epoch;
    bool infers; /* It has left an sp_state.json. */
    struct course_point *course;
    size_t course_length;
};

struct crash_group {
    const char *title, *status, *feedback, *input, *command, *stack;
    char *conversation; /* Several lines, unlike the others; empty unless the input is a session. */
    double crashes;
};

/* Pointers, in the order added or sorted, and reachable by a key. */
struct register_of {
    void **items;
    size_t count, capacity;
    json_t *indices; /* By key; only until the items are sorted. */
};

struct findings {
    bool whole_inputs;
    struct register_of instances, variables, feedbacks,
        crash_groups;            /* The last three best first. */
    struct register_of problems; /* Sentences about files that could not be used. */
    struct register_of owned;    /* Strings and arrays that the above borrow. */
};

struct findings_request {
    bool whole_inputs;
    size_t map_limit;
};

/* `dir` is an instance's folder, or holds such folders. If it is neither, there
 * are no instances. */
struct findings *findings_load(const char *dir, const struct findings_request *request);
void findings_free(struct findings *findings);

/* Any pay outranks any amount of time spent. */
double feedback_worth(const struct found_feedback *feedback);

/* Returns NULL if the value has no name. */
const char *enumerator_name(const struct found_variable *variable, int64_t value);
const struct sighting *find_sighting(const struct found_variable *variable, int64_t value);

struct numeral {
    char text[24];
};
struct numeral numeral_of(const struct found_variable *variable, int64_t value);

#endif
