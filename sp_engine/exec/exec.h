/* exec.h: runs inputs through a target, a batch at a time, whoever built it.
 *
 * Fill a batch with exec_reserve() and exec_commit(), then call exec_run(). All
 * that the target wrote is checked and copied before a caller sees it. A target
 * that dies is started again; what cannot be cured ends the program through
 * die(), with cause and cure. No process outlives the caller, even after
 * SIGKILL. Not thread-safe; several executors may be open at once. */
#ifndef SP_ENGINE_EXEC_EXEC_H
#define SP_ENGINE_EXEC_EXEC_H

#include "sp_abi/condition.h"
#include "sp_abi/endpoint.h"
#include "sp_abi/observation.h"
#include "sp_abi/plan.h"
#include "sp_abi/transcript.h"
#include "sp_mutate/bytes.h"

#define EXEC_BATCH_LIMIT 1024

/* How a program with a plain main() gets from one input to the next; see docs/targets.md. */
enum rewind_setting { REWIND_UNSET, REWIND_OFF, REWIND_TO_START, REWIND_ON };

/* Hears of work, so that it can be shown: after each batch with the number of its runs, and with 0
 * whenever keep_going() would be asked. */
struct exec_pulse {
    void (*beat)(void *listener, size_t runs); /* May be NULL. */
    void *listener;
};

/* How to start the target. Zero gives the default. Strings are borrowed. */
struct exec_config {
    char *const *argv;       /* "@@" not yet replaced. */
    const char *input_path;  /* The file behind "@@"; absolute. */
    bool input_path_fixed;   /* -f: the target opens it unasked; stdin is /dev/null. */
    bool keep_input_file;    /* -N */
    bool borrows_input_file; /* From another executor, which will remove it. */
    size_t max_input_size;   /* Default 1 MiB. */
    uint32_t timeout_ms;     /* Default 1000. */
    uint32_t start_timeout_ms;
    uint64_t memory_limit; /* Bytes. */
    uint32_t map_size;     /* For targets built by AFL's compilers. */
    bool uninstrumented;   /* -n */
    bool no_fork_server, force_persistent, force_deferred, skip_binary_check;
    bool show_output, core_dumps;
    enum rewind_setting rewind; /* Default off. */
    struct sp_endpoint net;     /* With a transport, inputs are sessions; see docs/targets.md. */
    char *const *own_argv;      /* Or NULL. For advice that gives the whole command. */
    bool real_chance;           /* The clock and random bytes do not repeat in those. */
    bool real_files;            /* The server gets no private view of the file system. */
    bool checks;        /* libFuzzer's: no leak, exit, write to the input or excess of memory. */
    bool inherit_stdin; /* The target reads our stdin, not the inputs. */
    const char *error_path;        /* A file to which the target's stderr is appended. */
    const char *sanitizer_options; /* These overrule the user's and ours. */
    bool has_crash_exit_code;
    int crash_exit_code;
    int kill_signal, server_kill_signal;
    const char *preload;     /* AFL_PRELOAD */
    const char *own_preload; /* A library of ours, to be loaded after those. */
    const char *target_env;  /* AFL_TARGET_ENV */
    /* Asked at least every 250 ms while waiting for the target, and after a
     * signal. Returning false abandons the batch or the start. May be NULL. */
    bool (*keep_going)(void *context);
    /* Called around each run, both or neither. A batch then holds one input. */
    void (*before_run)(void *context, struct bytes input);
    void (*after_run)(void *context);
    void *context;
    struct exec_pulse pulse;
};

/* For whoever waits for a target: gives the pulse, and asks keep_going(). */
static inline bool exec_may_wait(const struct exec_config *config) {
    if (config->pulse.beat)
        config->pulse.beat(config->pulse.listener, 0);
    return !config->keep_going || config->keep_going(config->context);
}

enum leak_checks {
    LEAK_CHECKS_OFF,
    LEAK_CHECKS_ON,
    LEAK_CHECKS_IMPOSSIBLE, /* They are due by default, but need ptrace(), which is forbidden. */
};

struct exec_info {
    bool native;     /* Built by afl-sp-cc: has probes, compare hooks and tables. */
    bool persistent; /* One process runs many inputs. */
    bool rewinds;    /* Likewise, as things stand, though the program has no loop. */
    bool deferred, shared_input;
    struct sp_net_report net; /* Checked, and over all starts. */
    bool harness;             /* It has a libFuzzer driver, ours or another. */
    bool checked;             /* The harness is held to libFuzzer's rules, as the config asks. */
    bool judges_exits;        /* A persistent process can fail as it exits, as after a leak. */
    bool other_abi; /* Built by an afl-sp whose runtime speaks only AFL's protocol with ours. */
    enum leak_checks leak_checks;
    bool custom_mutator;     /* Has LLVMFuzzerCustomMutator or its CrossOver. */
    bool mutator_failed;     /* That has crashed or hung. */
    uint64_t lost_processes; /* Rises when one that had not failed may have gone without an exit. */
    uint32_t edge_count;     /* Grows when the target loads a library. */
    uint32_t unit_count;     /* Likewise. */
    uint32_t annotation_count;
    uint64_t executions;                 /* Runs since exec_open(). */
    uint64_t rewound_runs, resumed_runs; /* Of those; the latter went on from the middle. */
    uint32_t start_up_ms; /* What a rewound run leaves out, and a fresh one needs in addition. */
    uint64_t peak_rss;    /* Bytes. */
};

enum exec_outcome { EXEC_OK, EXEC_CRASH, EXEC_TIMEOUT };

/* Flags of exec_run(). Without any, a result comes only for a run that crashed,
 * timed out, or showed a hit or a cell that the target had not been told of. */
enum {
    EXEC_REPORT_ALL = 1,     /* A result for every input, with hits and duration. */
    EXEC_REPORT_FIRST = 2,   /* The same for the first input only, as a sample. */
    EXEC_TRACE = 4,          /* Every probe records instead of the plan. Implies ALL. */
    EXEC_LOG_COMPARES = 8,   /* Implies ALL. */
    EXEC_FRESH = 16,         /* Begin in a process that has run no input, not even to warm up. */
    EXEC_THEN_EXIT = 32,     /* A persistent process exits as part of the last input's run. */
    EXEC_FORKED = 64,        /* Do not rewind. EXEC_FRESH implies it. */
    EXEC_WHOLE = 128,        /* Do not go on from the middle. */
    EXEC_NEW_SNAPSHOT = 256, /* Replace the process that rewinds first. */
    EXEC_PATIENT = 512,      /* A new process gets a second or more beyond the timeout. */
    EXEC_TRANSCRIBE = 1024,  /* For exec_transcript(). Implies ALL and WHOLE. */
    EXEC_FOCUS = 2048,       /* Log each meeting of the focus and the checksums, and no others. */
    EXEC_FORGIVE = 4096,     /* The checksums pass whatever their operands. */
    EXEC_HAZARDS = 8192,     /* Sizes, indices and divisors give cells, as a plan does. */
    EXEC_PATTERNS = 16384,   /* A result for each run whose set of edges is new. */
};

/* All pointers are borrowed until the callback returns. */
struct exec_result {
    uint32_t index; /* In the batch. */
    struct bytes input;
    enum exec_outcome outcome;
    int signal;    /* Of a crash; 0 if an exit code made it one. */
    int exit_code; /* 0 if the process lives on. */
    bool rejected; /* Not to be kept: the harness says so, or it damaged shared memory. */
    bool at_exit;  /* The input had returned, so any that the process ran may be at fault. */
    bool rewound;  /* Never for a crash, which is always that of a fresh process. */
    bool in_parts; /* It was rewound, and not run in one go from the start. */
    bool forgiven; /* It passed a wrong checksum. The target has learnt nothing from it. */
    bool has_news; /* Of hits or cells, as far as the target knew. */
    bool new_pattern;
    uint32_t death_site; /* Tells apart the places at which a sanitizer ends runs; else 0. */
    uint64_t run_ns;     /* 0 unless the flags asked for this result. */
    /* All of the run's hits, by rising edge index, state map last. Left out
     * (count 0) when only cells are news. */
    const uint32_t *hits;
    size_t hit_count;
    /* Cells that were news, each key once, with its best value in this run. */
    const struct sp_cell *cells;
    size_t cell_count;
    struct sp_steps steps;
    const struct sp_trace_event *events; /* Sites are below the units' total. */
    size_t event_count;
    const struct sp_compare *compares; /* Each place's first few in order, then its last. */
    size_t compare_count;
};

/* Returns false to drop the rest of the batch. It may call the functions under
 * "What the target knows" and exec_history(), but must not run inputs. */
typedef bool exec_callback(void *context, const struct exec_result *result);

struct executor;

/* Starts the target on the simulated network, to see whether it is a server. Returns advice that
 * gives the command with --net, for the caller to free; or NULL. */
char *exec_survey(const struct exec_config *config);

/* Starts the target. Returns NULL only if keep_going() said no. */
struct executor *exec_open(const struct exec_config *config);
void exec_close(struct executor *ex); /* Accepts NULL. */
const struct exec_info *exec_info(const struct executor *ex);
void exec_set_timeout(struct executor *ex, uint32_t timeout_ms);

/* The second lowers the setting, for good. */
enum rewind_setting exec_rewind_setting(const struct executor *ex);
void exec_limit_rewinding(struct executor *ex, enum rewind_setting most);

/* Executes the target anew, with a new address layout. Edge and site numbers,
 * the plan and what the target knows all stay. */
void exec_restart(struct executor *ex);

/* Returns room for the next input, or NULL if the batch is full. An empty batch
 * always has room for max_input_size. The target cannot write to it. */
uint8_t *exec_reserve(struct executor *ex, size_t capacity);
void exec_commit(struct executor *ex, size_t size);
bool exec_add(struct executor *ex, struct bytes input); /* Both; false if full. */

/* Runs and empties the batch. Results come in order. Returns the number run,
 * which may include inputs whose results were dropped. */
size_t exec_run(struct executor *ex, unsigned flags, exec_callback *on_result, void *context);

/* Whether the target is given a file by name. */
bool exec_has_input_path(const struct executor *ex);

/* Runs the input, and returns false if the target is seen never to have touched it. */
bool exec_reads_input(struct executor *ex, struct bytes input);

/* What was said in the last session of a batch under EXEC_TRANSCRIBE, however it ended. Checked,
 * and borrowed until the next call. */
const struct sp_transcript *exec_transcript(struct executor *ex);

/* During the callback for a crash: the inputs that the process had run before
 * it, oldest first, a harness's warm-up included. Returns their number. */
size_t exec_history(struct executor *ex, const struct bytes **inputs);

/* What the target knows. It adds what it reports by itself, so these are needed
 * only to overrule it: to mute a counter, to take back a result that was not
 * kept, or to mend what the target overwrote. */
void exec_set_seen(struct executor *ex, uint32_t index, uint8_t classes);
void exec_set_known_cells(struct executor *ex, enum sp_cell_source source,
                          const struct sp_cell_best *cells, size_t count);

/* Arms these sites and no others from the next batch on; NULL disarms all. The
 * cost follows the number of sites, not the size of the target. */
void exec_set_plan(struct executor *ex, const struct sp_plan *plan,
                   const struct sp_armed_site *sites, size_t site_count);

/* Places of compares, for EXEC_FOCUS and EXEC_FORGIVE. At most SP_CHECKSUM_LIMIT count. */
void exec_set_focus(struct executor *ex, uint32_t place);
void exec_set_checksums(struct executor *ex, const uint32_t *places, size_t count);

/* A unit's embedded table. Borrowed until the next call; contents unchecked. */
struct exec_unit {
    uint32_t site_count;
    struct bytes table;
};
struct exec_unit exec_unit(struct executor *ex, uint32_t index);

/* The log of sp_abi/source.h, which grows when the target loads a library. The second makes an
 * unchecked copy, whose data the caller frees. */
uint32_t exec_source_size(const struct executor *ex);
struct bytes exec_source(const struct executor *ex);

/* Whether the target has taken an edge for no input, as it does while it starts. */
bool exec_took_edge_outside_runs(const struct executor *ex, uint32_t edge);

/* Copies one of the target's conditions, unchecked. Returns false if there are no more, so far. */
bool exec_condition(const struct executor *ex, uint32_t index, struct sp_condition *condition);

/* The dictionary that an AFL++ target sent: records of a length byte and text. */
struct bytes exec_offered_tokens(const struct executor *ex);

/* These give the target's LLVMFuzzerMutate a token, or a compare to satisfy, until the loans
 * are recalled. They return false if there is no room left. */
bool exec_lend_token(struct executor *ex, struct bytes token);
bool exec_lend_compare(struct executor *ex, const struct sp_compare *compare);
void exec_recall_loans(struct executor *ex);

/* Like exec_run(), but each input first goes through the target's own
 * LLVMFuzzerCustomMutator, up to `max_size`; results hold the mutants. */
size_t exec_run_mutated(struct executor *ex, unsigned flags, uint64_t seed, size_t max_size,
                        exec_callback *on_result, void *context);

#endif
