/* shared.h: the one memory file that fuzzer and target share. docs/instrumentation.md
 * tells how they use it. Any change to the layout needs a new number in signatures.h.
 *
 * The file is sparse: the limits below cost address space, not memory. The
 * target can write only to `work`, and the fuzzer believes nothing in there
 * until it has copied and checked it. */
#ifndef SP_ABI_SHARED_H
#define SP_ABI_SHARED_H

#include "sp_abi/condition.h"
#include "sp_abi/endpoint.h"
#include "sp_abi/plan.h"
#include "sp_abi/scan.h"
#include "sp_abi/transcript.h"

#include <signal.h>

/* The largest page of any kernel that we run on, so that each part can have its own protection. */
#define SP_PAGE 65536
#define SP_INPUT_LIMIT (1U << 18) /* Inputs that one process runs. */
#define SP_MODULE_LIMIT 4096
#define SP_UNIT_LIMIT (1U << 16)
#define SP_SITE_LIMIT (1U << 22)
#define SP_CONDITION_LIMIT (1U << 16)
#define SP_TABLE_BYTES (128U << 20)
#define SP_SOURCE_BYTES (128U << 20)
#define SP_ARMED_LIMIT (1U << 16)
#define SP_KNOWN_SLOTS (1U << 17)
#define SP_CHECKSUM_LIMIT 16
#define SP_LENT_COMPARES 64

/* What one run can report. */
#define SP_EVENT_LIMIT (1U << 20)
#define SP_COMPARE_LIMIT (1U << 14)
#define SP_CELL_LIMIT (1U << 13)
#define SP_HIT_LIMIT (1U << 20)

/* The target answers early once its records pass this many bytes. */
#define SP_RECORDS_FLUSH (1U << 20)

#define SP_WORK_MAGIC UINT64_C(0x316b726f772d7073)

/* Has the fork server kill its child, if that is still at `doomed_beat`. Linux never raises this
 * signal, and unlike the real-time ones it keeps its number under an emulator. */
#define SP_DOOM_SIGNAL SIGSTKFLT

/* Control: written by the fuzzer alone. */

enum {
    SP_RUN_REPORT_ALL = 1,
    SP_RUN_TRACE = 2,
    SP_RUN_COMPARES = 4,
    SP_RUN_NEW_PROCESS = 8,
    SP_RUN_NO_WARM_UP = 16,
    SP_RUN_MUTATE = 32,        /* Report the target's own mutant of each input; run none. */
    SP_RUN_THEN_EXIT = 64,     /* The last input's run includes the exit of a persistent process. */
    SP_RUN_DELIVERED = 128,    /* There is one input, and the fuzzer has written it to its file. */
    SP_RUN_REWIND = 256,       /* Use the process that rewinds, instead of a fresh one for each. */
    SP_RUN_NEW_SNAPSHOT = 512, /* Replace that process first. */
    SP_RUN_WHOLE = 1024,       /* It must not go on from the middle. */
    SP_RUN_TRANSCRIBE = 2048,  /* The session's transcript goes in `work`. */
    SP_RUN_FOCUS = 4096,       /* Log only `focus` and the checksums, but each time they are met. */
    SP_RUN_FORGIVE = 8192,     /* The `checksums` pass whatever their operands. */
    SP_RUN_HAZARDS = 16384,    /* Each hazard gives cells, as a plan does. */
    SP_RUN_PATTERNS = 32768,   /* Report a run whose set of edges is new. */
    SP_RUN_LOGS = SP_RUN_TRACE | SP_RUN_COMPARES,
};

#define SP_NO_SAMPLE UINT32_MAX
#define SP_WARM_UP_INPUT "##SI"

struct sp_command {
    uint32_t serial; /* A futex; raised last. */
    uint32_t flags;
    uint32_t first, end; /* Of `inputs`. */
    uint32_t sample;     /* An input to report whatever it does. */
    uint32_t mutant_limit;
    uint64_t mutation_seed;
};

/* What a harness's LLVMFuzzerMutate is given, with each command to mutate. */
struct sp_loans {
    uint32_t compare_count;
    struct sp_compare compares[SP_LENT_COMPARES];
    uint8_t tokens[4096]; /* Each follows a byte for its size; 0 ends them. */
};

struct sp_input {
    uint32_t offset, size; /* In `input_bytes`. */
};

struct sp_control {
    struct sp_command command;
    uint32_t doomed_beat;
    uint32_t plan_generation;
    uint32_t armed_count;
    uint32_t known_mask[SP_CELL_SOURCES];
    struct sp_plan plan;
    uint32_t focus; /* These are places of compares. */
    uint32_t checksum_count, checksums[SP_CHECKSUM_LIMIT];
    struct sp_loans loans;

    /* Fixed before the target starts. */
    uint64_t memory_limit;
    uint64_t stdin_inode;
    uint32_t max_input_size;
    int32_t kill_signal;
    uint8_t never_unlink;
    uint8_t fork_early;  /* Before the constructors, as under AFL_EARLY_FORKSERVER. */
    uint8_t judge_exits; /* A persistent process that makes way does so by exiting, in a run. */
    uint8_t must_return; /* Any exit that the runtime did not begin is a crash. */
    uint8_t sets_locale; /* The executable names setlocale(). */
    uint8_t is_crash_code[256];
    char input_path[4096]; /* Empty for stdin. */
    uint8_t real_chance, real_files;
    struct sp_endpoint net;

    struct sp_input inputs[SP_INPUT_LIMIT];
    struct sp_armed_site armed[SP_ARMED_LIMIT];
};

/* Registry: only ever appended to, and writable only while a unit registers. It
 * outlives the target, so a library gets the same numbers whenever it is loaded. */

struct sp_modules {
    uint32_t count;
    uint32_t edge_count;
    struct sp_module {
        uint64_t key;
        uint32_t first_edge;
        uint32_t first_unit, unit_count;
        uint32_t unused;
    } items[SP_MODULE_LIMIT];
};

struct sp_unit_entry {
    uint32_t first_site, site_count;
    uint32_t table_offset, table_size;
};

struct sp_registry {
    uint32_t unit_count;
    uint32_t overflowed; /* Some unit's variables did not fit. */
    uint32_t condition_count;
    uint32_t annotation_count;
    uint32_t source_size, unused;
    struct sp_modules modules;
    struct sp_condition conditions[SP_CONDITION_LIMIT];
    struct sp_unit_entry units[SP_UNIT_LIMIT];
    uint8_t tables[SP_TABLE_BYTES];
    uint8_t source[SP_SOURCE_BYTES]; /* The log that source.h describes. */
};

/* Work: written by the target. All state of a run is here, so that the fork
 * server can finish a run whose process has died. */

enum sp_ending { SP_RETURNED, SP_DIED, SP_KILLED };

/* How far a run can be believed. */
enum sp_footing {
    SP_FRESH,
    SP_REWOUND,  /* A fresh process should do the same. */
    SP_IN_PARTS, /* Likewise; and it went on from the middle, or had a read cut short. */
    SP_UNSOUND,  /* A crash is rewinding's own doing, and says nothing of the input. */
};

/* Followed by its events, compares, cells, hits and mutant, padded to 8 bytes. */
struct sp_record {
    uint32_t input;
    int32_t status; /* From waitpid(), unless the run returned. */
    uint8_t ending;
    uint8_t rejected;
    uint8_t at_exit; /* The input had returned, and the process was leaving its loop. */
    uint8_t footing;
    uint8_t forgiven; /* It passed a checksum that was wrong, so it teaches the target nothing. */
    uint8_t has_news; /* A hit or a cell. */
    uint8_t new_pattern; /* Under SP_RUN_PATTERNS. */
    uint32_t death_site; /* A hash of the stack at which a sanitizer ended it, or 0. */
    uint32_t event_count, compare_count, cell_count, hit_count, mutant_size;
    uint64_t run_ns;
    struct sp_steps steps;
};

#define SP_RECORD_LIMIT                                                                            \
    (sizeof(struct sp_record) + SP_EVENT_LIMIT * sizeof(struct sp_trace_event) +                   \
     SP_COMPARE_LIMIT * sizeof(struct sp_compare) + SP_CELL_LIMIT * sizeof(struct sp_cell) +       \
     SP_HIT_LIMIT * sizeof(uint32_t))
#define SP_MUTANT_LIMIT (16U << 20)

static inline uint64_t sp_record_size(const struct sp_record *record) {
    uint64_t size = sizeof *record + record->event_count * (uint64_t)sizeof(struct sp_trace_event) +
                    record->compare_count * (uint64_t)sizeof(struct sp_compare) +
                    record->cell_count * (uint64_t)sizeof(struct sp_cell) +
                    record->hit_count * (uint64_t)sizeof(uint32_t) + record->mutant_size;
    return (size + 7) & ~UINT64_C(7);
}

/* Stored as one word, so that a run and its record count together or not at all. */
union sp_cursor {
    struct {
        uint32_t next_input, record_bytes;
    };
    uint64_t word;
};

enum {
    SP_HAS_SHARED_INPUT = 1,
    SP_HAS_MUTATOR = 2,
    SP_HAS_LOOP = 4,
    SP_HAS_DRIVER = 8,
    SP_HAS_SANITIZER = 16, /* One with a heap of its own. */
    SP_HAS_THREADS = 32,   /* In the fork server, whose children will lack them. */
};

#define SP_OWN_OPTIONS_SIZE 2048

struct sp_progress {
    uint64_t magic;
    union sp_cursor cursor;
    uint32_t answered;       /* A futex: the serial of the last command carried out. */
    uint32_t beat;           /* Rises when a run begins and when it ends; odd during one. */
    uint32_t abilities;      /* First told in answer to the first command, which is empty. */
    uint32_t process_first;  /* The first input that the present process ran. */
    uint32_t warmed_up;      /* Before that it ran SP_WARM_UP_INPUT. */
    uint32_t has_server;     /* Set by the first process that is ready to be the fork server. */
    uint32_t needs_delivery; /* The runtime cannot write the input's file. */
    int32_t fork_error;
    int32_t last_status; /* How the last process ended: all that can be told */
    int32_t last_ending; /* of a run that overwrote this memory. */
    uint64_t peak_rss;
};

/* What hand-written annotations did in this run. Bit sets tell what to harvest. */
struct sp_annotations {
    uint8_t used;
    uint8_t edges_off, stashed, rejected;
    uint32_t state;
    uint64_t state_groups[SP_STATE_SIZE / SP_GROUP_SIZE / 64];
    uint64_t max_slots[SP_MAX_SLOTS / 64];
};

struct sp_run {
    uint32_t input_size;
    uint8_t before_loop; /* The process has not entered a persistent loop. */
    uint8_t after_loop;  /* It has left the loop to exit, and the run lasts until it has. */
    uint8_t warming_up;
    uint8_t footing;
    uint8_t keeps_all_cells; /* News or not. */
    uint8_t forgiven;
    uint32_t death_site;
    uint32_t event_room; /* 0 unless a traced run is under way. */
    uint32_t event_count, compare_count, cell_count;
    uint32_t busy_place_count;
    uint32_t logged_runs; /* Stamps the scratch tables, so that they need no clearing. */
    uint64_t started_ns;
    struct sp_annotations annotations;
    struct sp_watch watch;
};

/* Why a process could not be rewound. */
enum sp_obstacle {
    SP_NO_OBSTACLE,
    SP_OBSTACLE_THREAD,
    SP_OBSTACLE_CHILD,
    SP_OBSTACLE_SIGNAL,
    SP_OBSTACLE_CALL,
    SP_OBSTACLE_MAPPING,
    SP_OBSTACLE_MEMORY,
    SP_OBSTACLE_NO_INPUT,
    /* The rest hold whatever the input. */
    SP_OBSTACLE_CPU,
    SP_OBSTACLE_DISPATCH,
    SP_OBSTACLE_PROC,
    SP_OBSTACLE_ROOM,
    SP_OBSTACLE_VAST,
    SP_OBSTACLES
};

/* Whether the program can tell that a read was cut short. */
enum sp_cuts { SP_CUTS_UNTRIED, SP_CUTS_SAFE, SP_CUTS_SHOW };

/* Address space that a process takes in order to rewind. It raises its soft limit by as much. */
#define SP_STORE_BYTES (244U << 20)

/* The counts only ever rise. */
struct sp_rewinding {
    uint64_t runs;        /* That ended with their process ready to be rewound. */
    uint64_t resumed;     /* That went on from the middle. */
    uint64_t start_up_ns; /* The longest that a process took to reach its snapshot. */
    uint32_t births;
    uint32_t cut_chances;
    uint16_t call;    /* For SP_OBSTACLE_CALL. */
    uint8_t obstacle; /* The latest. */
    uint8_t cuts;
};

/* The runtime's own tables; the fuzzer only makes room for them. */
#define SP_SCRATCH_BYTES (34U << 20)

/* The counters begin in the page of the run's state: each further page that a
 * forked child touches is a fault. */
struct sp_work { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    struct sp_progress progress;
    struct sp_run run;
    struct sp_rewinding rewinding;
    uint32_t known_count[SP_CELL_SOURCES];
    _Alignas(SP_GROUP_SIZE) uint8_t counters[SP_COUNTER_LIMIT]; /* Edge map, then state map. */
    uint64_t maxima[SP_MAX_SLOTS];
    uint8_t seen[SP_COUNTER_LIMIT]; /* The count classes that are no news. */
    struct sp_cell_best known[SP_CELL_SOURCES][SP_KNOWN_SLOTS];
    char own_options[SP_OWN_OPTIONS_SIZE]; /* From __asan_default_options() and the like. */
    struct sp_net_report net;
    struct sp_transcript transcript;
    _Alignas(8) uint8_t records[SP_RECORDS_FLUSH + SP_RECORD_LIMIT];
    _Alignas(SP_GROUP_SIZE) uint8_t scratch[SP_SCRATCH_BYTES];
    uint8_t outside_runs[SP_STATE_BASE]; /* Counts of what ran for no input, such as start-up. */
};

/* Read-only parts flank `work`, so an overflow from a neighbouring mapping
 * faults instead of reaching it. */
struct sp_shared {
    struct sp_control control;
    _Alignas(SP_PAGE) struct sp_registry registry;
    _Alignas(SP_PAGE) struct sp_work work;
    _Alignas(SP_PAGE) uint8_t input_bytes[]; /* To the end of the file. */
};

#endif
