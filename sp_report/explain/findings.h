/* findings.h: what a campaign has learnt, read from its output folder and merged
 * over its instances. The folder is not trusted, may be in use, and is never
 * written. Every string here is one line of valid UTF-8. */
#ifndef SP_REPORT_EXPLAIN_FINDINGS_H
#define SP_REPORT_EXPLAIN_FINDINGS_H

#include "sp_base/files.h"
#include "sp_classify/classify.h"
#include "sp_engine/kinds/kinds.h"
#include "sp_mutate/bytes.h"

#include <jansson.h>

#define SIGHTING_LIMIT 256
#define KEPT_BYTES 4096

/* A value, and the shortest input known to reach it. */
struct sighting {
    int64_t value;
    size_t input_size;
    uint8_t *input; /* NULL if none was kept. Only KEPT_BYTES, unless whole ones were asked for. */
    bool is_accepted; /* The variable is a command, and this one has succeeded. */
};

/* Two values that go together: a transition, or a point of a map. */
struct link {
    int64_t first, second;
    size_t input_size; /* Of the shortest input that shows it; SIZE_MAX if only traces did. */
    double count;      /* How often the traces showed it. */
    bool is_start;     /* `second` is an object's first value, and `first` is 0. */
};

struct links {
    struct link *items;
    size_t count, capacity;
};

struct value_name {
    const char *name;
    int64_t value;
};

struct place {
    const char *file; /* As the compiler knew it. */
    uint32_t line;
};

struct found_variable {
    const char *name, *type, *label, *reason;
    const char *title; /* The name; for a local, "name in function()". */
    const char *role;  /* Empty if the folder is older than ranks. */
    struct place place, *stores;
    size_t store_count;
    bool is_signed, is_local;
    double traces, rank, score;
    double objects; /* The most in one run; 0 if that is not known. */
    double worth;   /* That of its best feedback. */
    struct value_name *enumerators;
    size_t enumerator_count;
    struct sighting *sightings; /* Ascending. Beyond the limit, only new extremes enter. */
    size_t sighting_count, sighting_capacity;
    bool has_more_values;
    struct links transitions;
    /* If it ranks first, as a command without names: the feedback whose second variable tells that
     * one succeeded, and which succeeded after which. */
    const struct found_feedback *acceptance;
    struct links successions;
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
    struct names dirs;        /* The instances' folders. */
    struct register_of paths; /* Of source files. */
    json_t *path_ends;        /* For each end of a source file's path, how many files have it. */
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

/* Adds the paths of those instances' folders. */
void find_instances(const char *dir, struct names *paths);

void findings_free(struct findings *findings);

/* Any pay outranks any amount of time spent. */
double feedback_worth(const struct found_feedback *feedback);

/* The shortest end of the place's path that no other file has. */
const char *place_file(const struct findings *findings, struct place place);

/* `pattern` is a glob for its name or title; NULL matches all. */
bool variable_matches(const struct found_variable *variable, const char *pattern);
bool feedback_matches(const struct found_feedback *feedback, const char *pattern);

bool variable_has_label(const struct found_variable *variable, enum label label);

/* Returns NULL if the value has no name. */
const char *enumerator_name(const struct found_variable *variable, int64_t value);
const struct sighting *find_sighting(const struct found_variable *variable, int64_t value);

struct numeral {
    char text[24];
};
struct numeral numeral_of(const struct found_variable *variable, int64_t value);

#endif
