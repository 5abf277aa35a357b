/* options.h: afl-fuzz's flags and variables, parsed and checked. One table
 * drives parsing, --help and the manual page. Read-only once parsed. */
#ifndef SP_ENGINE_OPTIONS_OPTIONS_H
#define SP_ENGINE_OPTIONS_OPTIONS_H

#include "sp_base/files.h"
#include "sp_classify/classify.h"
#include "sp_engine/change/change.h"
#include "sp_engine/exec/exec.h"
#include "sp_engine/kinds/kinds.h"

#define OPTIONS_JOB_LIMIT 256

struct string_list {
    const char **items;
    size_t count;
};

struct inference_options {
    unsigned kinds; /* Bit per kind_number; 0 turns inference off. */
    bool random;
    enum rules rules;
    uint64_t epoch_ms; /* 0: start short and grow. */
    struct string_list include, exclude;
    bool no_filter_notes;  /* Under -j, the first instance gives them for all. */
    int max_queue_percent; /* IJON_SCHEDULE_MAXMAP; -1 if unset. */
    uint64_t memory_limit; /* AFL_SP_MEMORY: bytes for all pools and summaries. */
};

struct seed_options {
    struct string_list dirs; /* Under --ci there may be none. */
    bool must_resume;        /* -i - */
    bool auto_resume;
    bool problems_are_fatal; /* AFL_EXIT_ON_SEED_ISSUES */
    bool crashes_are_finds;  /* AFL_CRASHING_SEEDS_AS_NEW_CRASH, or --ci */
};

struct mutation_options {
    bool has_max_size;
    size_t min_size, max_size;       /* -g, -G */
    struct string_list dictionaries; /* -x, with any @level */
    const char *custom_libraries;    /* AFL_CUSTOM_MUTATOR_LIBRARY */
    bool custom_only, keep_original; /* The latter: AFL_POST_PROCESS_KEEP_ORIGINAL */
    bool no_trim, no_auto_dictionary;
};

/* Zero sets no limit. */
struct stop_options {
    uint64_t after_ms, after_executions; /* -V, -E */
    uint64_t idle_ms;                    /* AFL_EXIT_ON_TIME */
    bool on_crash, after_one_entry, when_done;
};

struct output_options {
    const char *dir;       /* -o */
    const char *id;        /* -M, -S or "default"; NULL under -n. */
    const char *extension; /* -e */
    const char *temp_dir;  /* AFL_TMPDIR */
    const char *banner;    /* -T, else the target's name. */
    bool is_main, no_crash_readme;
    uint64_t stats_interval_ms;
    char *const *command_line; /* Our own argv. */
};

struct sync_options {
    struct string_list foreign_dirs; /* -F */
    bool disabled, import_first, final_sync;
    uint64_t interval_ms; /* 0: the default. */
};

/* What --fail-on chooses from. */
enum finding_class { CLASS_CRASH, CLASS_LEAK, CLASS_EXIT, CLASS_OOM, CLASS_HANG, FINDING_CLASSES };
#define ALL_FINDING_CLASSES ((1U << FINDING_CLASSES) - 1)
extern const char *const finding_class_names[FINDING_CLASSES];

struct options {
    /* input_path is set only by -f; timeout_ms is 0 without -t. */
    struct exec_config target;
    struct string_list sanitizer_builds; /* -w */
    char ***sanitizer_commands;          /* The target's, with each of those as the program. */
    bool timeout_is_ceiling;             /* -t N+ */
    uint32_t hang_timeout_ms;
    bool explore_crashes; /* -C */
    bool has_random_seed;
    uint64_t random_seed;
    struct seed_options seeds;
    struct mutation_options mutation;
    struct inference_options inference;
    struct stop_options stop;
    struct output_options output;
    struct sync_options sync;

    const char *diff_path;       /* --changed */
    const struct change *change; /* From options_load_change(); NULL without --changed. */

    const char *crash_command; /* -I */
    bool ci;
    unsigned fail_on; /* Bit per finding_class; none without --ci. */
    unsigned jobs;    /* -j; 1 without it. */
    int cpu;          /* -b; -1 without it. */
    bool silent;      /* The caller tells of crashes and of the end in its own words. */
    bool no_affinity, no_ui, force_ui, quiet, debug;
    bool no_governor_note, no_core_pattern_note, no_unknown_name_note;
};

/* Fills `options` from the arguments and the environment, which it borrows. Exits for --help and
 * --version. Returns NULL, or the cause and cure of what is malformed; the other flags are read
 * even then, so that a job can leave word of it in its folder. */
char *options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

/* Reads the diff of --changed, if there is one. Call it once and before any fork, since a pipe can
 * be read only once and all processes share the fates. Returns NULL, or cause and cure. */
char *options_load_change(struct options *options);

/* As -G would. A size above its limit becomes that limit. */
void options_set_max_size(struct options *options, size_t size);

/* How long a run must last to be a hang. */
uint32_t options_hang_timeout_ms(const struct options *options);

/* How to start one of the sanitizer builds, given how the target is started. */
struct exec_config options_sanitizer_target(const struct options *options, size_t index,
                                            const struct exec_config *target);

/* For the tools, which run targets as afl-fuzz does: the variables about the
 * target's process, and one flag such as "-t" or "-m". Both may die(). */
void options_target_environment(struct exec_config *target);
void options_target_flag(struct exec_config *target, const char *flag, const char *value);

enum options_request { OPTIONS_FUZZ, OPTIONS_USAGE, OPTIONS_HELP, OPTIONS_MANUAL, OPTIONS_VERSION };

/* The caller frees the texts. */
struct options_reading {
    enum options_request request;
    char *error; /* Cause and cure, or NULL. */
    struct names notes;
};

/* What options_parse() is built on. It neither prints nor exits. */
struct options_reading options_read(struct options *options, int argc, char **argv,
                                    char *const *environment);

#endif
