#include "sp_engine/options/table.h"

#include "sp_base/alloc.h"
#include "sp_engine/exec/endpoint.h"
#include "sp_engine/options/values.h"

#define MB (UINT64_C(1) << 20)
#define DAY_MS UINT64_C(86400000)
#define FOREVER_MS (36500 * DAY_MS)
#define INPUT_LIMIT (256 * MB)
#define LAST_SIGNAL 64

#define FIELD(parser, field)                                                                       \
    .parse = (parser), .offset = offsetof(struct options, field),                                  \
    .size = sizeof(((struct options *)0)->field)
#define SWITCH(field) FIELD(parse_switch, field)
#define TEXT(field) FIELD(parse_text, field)
#define RANGE(parser, field, least, most) FIELD(parser, field), .min = (least), .max = (most)
#define NUMBER(field, least, most) RANGE(parse_number, field, least, most)
#define SIZE(field, least, most) RANGE(parse_size, field, least, most), .unit = 1
#define SECONDS(field, least_ms) RANGE(parse_duration, field, least_ms, FOREVER_MS), .unit = 1000
#define IMPLIED .effect = OPTION_WORKS
#define IGNORED .effect = OPTION_IGNORED
#define REFUSED .effect = OPTION_REFUSED
#define HEADING(text) NULL, NULL, (text), .effect = OPTION_HEADING

const struct option_def option_table[] = {
    {HEADING("Required")},
    {"-i", "dir",
     "folder of seed inputs; may be repeated, or under --ci left out; - resumes the run in the "
     "output folder",
     .parse = parse_seed_dir},
    {"-o", "dir", "output folder, which parallel instances share", TEXT(output.dir)},

    {HEADING("Running the target")},
    {"-t", "ms[+]",
     "timeout of one run; with + it is a ceiling (default: from the seeds, at most 1000)",
     RANGE(parse_timeout, target.timeout_ms, 5, DAY_MS)},
    {"-m", "MB", "memory limit of the target, or none (default)",
     RANGE(parse_memory_limit, target.memory_limit, 5 * MB, MB << 27), .unit = MB},
    {"-f", "file", "the file that the target reads (default: stdin, or @@ in its arguments)",
     TEXT(target.input_path)},
    {"--net", "socket",
     "fuzz a server or client at " ENDPOINT_FORMS "; inputs are sessions, and no real port is used",
     FIELD(parse_endpoint, target.net)},
    {"-w", "program",
     "a sanitizer build of the target, for the inputs that behave in a new way; may be repeated",
     FIELD(parse_repeated, sanitizer_builds)},
    {"-e", "ext", "suffix of the input file and of saved files", .parse = parse_extension},
    {"-N", NULL, "rewrite the input file in place and never unlink it",
     SWITCH(target.keep_input_file)},
    {"-n", NULL, "fuzz a target that is not instrumented, blindly", SWITCH(target.uninstrumented)},

    {HEADING("Making inputs")},
    {"-x", "path[@level]", "dictionary file or folder; may be repeated",
     FIELD(parse_repeated, mutation.dictionaries)},
    {"-g", "bytes", "least length of a generated input (default: 1)",
     SIZE(mutation.min_size, 0, INPUT_LIMIT)},
    {"-G", "bytes", "greatest length of a generated input (default: 1M)",
     SIZE(mutation.max_size, 1, INPUT_LIMIT)},
    {"-s", "seed", "random seed; with -E the run repeats exactly",
     RANGE(parse_random_seed, random_seed, 0, UINT64_MAX)},
    {"-C", NULL, "explore a crash: the seeds must crash, and only crashing inputs are kept",
     SWITCH(explore_crashes)},
    {"--changed", "diff",
     "work first on the lines that this unified diff changes, and say which of them ran; - reads "
     "it "
     "from stdin",
     TEXT(diff_path)},

    {HEADING("Stopping")},
    {"-V", "seconds", "stop after this time",
     RANGE(parse_stop_duration, stop.after_ms, 0, FOREVER_MS), .unit = 1000},
    {"-E", "count", "stop after about this many runs",
     RANGE(parse_stop_count, stop.after_executions, 0, INT64_MAX)},
    {"--ci", NULL,
     "go on from a cached output folder, hold a harness to libFuzzer's rules, stop at the first "
     "finding, and write JUnit, SARIF and a summary in Markdown; the target may be a folder of "
     "harnesses; exit 0 if it "
     "fuzzed and found nothing, 1 if it did not fuzz, 2 on a finding",
     SWITCH(ci)},
    {"--fail-on", "list",
     "the findings that fail a --ci job, from crash,leak,exit,oom,hang; or all; or none (default: "
     "all but hang)",
     .parse = parse_fail_on},

    {HEADING("Parallel fuzzing")},
    {"-j", "count", "run this many instances under one screen", NUMBER(jobs, 1, OPTIONS_JOB_LIMIT)},
    {"-M", "name", "name this instance, and be the main one that AFL++'s secondaries read",
     .parse = parse_main_id},
    {"-S", "name", "name this instance (default: default)", .parse = parse_secondary_id},
    {"-F", "dir", "keep importing from another fuzzer's corpus folder; may be repeated",
     FIELD(parse_repeated, sync.foreign_dirs)},
    {"-b", "cpu", "bind to this CPU (default: a free one)", NUMBER(cpu, 0, 1023)},

    {HEADING("Other flags")},
    {"-T", "text", "banner (default: the target's name)", TEXT(output.banner)},
    {"-I", "command", "shell command to run for each new crash, whose path is $1",
     TEXT(crash_command)},
    {"-h", NULL, "list the flags", .request = OPTIONS_USAGE},
    {"--help", NULL, "list the flags and the variables", .request = OPTIONS_HELP},
    {"--man", NULL, "write the manual page, as roff", .request = OPTIONS_MANUAL},
    {"--version", NULL, "print the version", .request = OPTIONS_VERSION},

    {HEADING("AFL++ flags that are accepted and have no effect")},
    {"-c", "program", "compare logging is part of every afl-sp-cc build", IGNORED},
    {"-l", "level", NULL, IGNORED},
    {"-r", "seconds", NULL, IGNORED},
    {"-p", "schedule", "the choice of entries and mutations follows results", IGNORED},
    {"-P", "strategy", NULL, IGNORED},
    {"-L", "minutes", NULL, IGNORED},
    {"-a", "type", NULL, IGNORED},
    {"-Z", NULL, NULL, IGNORED},
    {"-u", NULL, NULL, IGNORED},
    {"-d", NULL, "there is no deterministic stage", IGNORED},
    {"-D", NULL, NULL, IGNORED},
    {"-z", NULL, NULL, IGNORED},
    {"-B", "file", "coverage always starts from the seeds", IGNORED},

    {HEADING("AFL++ flags that are refused")},
    {"-Q", NULL,
     "there is no binary-only mode (QEMU, Frida, Unicorn, Wine, CoreSight, Nyx); build the target "
     "with afl-sp-cc, fuzz it blindly with -n, or use AFL++",
     REFUSED},
    {"-O", NULL, NULL, REFUSED},
    {"-U", NULL, NULL, REFUSED},
    {"-W", NULL, NULL, REFUSED},
    {"-A", NULL, NULL, REFUSED},
    {"-X", NULL, NULL, REFUSED},
    {"-Y", NULL, NULL, REFUSED},
    {"-R", NULL, "Radamsa is not built in; load it through AFL_CUSTOM_MUTATOR_LIBRARY", REFUSED},

    {HEADING("State inference")},
    {"AFL_SP_EPOCH", "seconds",
     "length of an epoch, such as 30, 90s, 5m or 4h (default: short at first, then growing)",
     SECONDS(inference.epoch_ms, 1)},
    {"AFL_SP_FEEDBACK", "list",
     "the feedbacks to use, from perm,max,rvmf,rvcf,set,state (default: all); none turns inference "
     "off; random picks variables at random, as a control",
     .parse = parse_feedbacks},
    {"AFL_SP_RULES", "paper", "use only the published rules and thresholds", .parse = parse_rules},
    {"AFL_SP_INCLUDE", "globs", "steer only by variables whose name or file matches one of these",
     FIELD(parse_comma_list, inference.include)},
    {"AFL_SP_EXCLUDE", "globs", "never steer by variables whose name or file matches one of these",
     FIELD(parse_comma_list, inference.exclude)},
    {"AFL_SP_MEMORY", "MB", "cap on all state pools and summaries together (default: 256)",
     RANGE(parse_size, inference.memory_limit, MB, MB << 20), .unit = MB},
    {"IJON_SCHEDULE_MAXMAP", "percent",
     "share of turns for the maximisation queue (default: the scheduler decides)",
     NUMBER(inference.max_queue_percent, 0, 100)},

    {HEADING("Seeds and resuming")},
    {"AFL_AUTORESUME", NULL, "resume if the output folder holds a run, else start from -i",
     SWITCH(seeds.auto_resume)},
    {"AFL_EXIT_ON_SEED_ISSUES", NULL, "refuse to start if a seed crashes or times out",
     SWITCH(seeds.problems_are_fatal)},
    {"AFL_CRASHING_SEEDS_AS_NEW_CRASH", NULL, "save a crashing seed as a crash",
     SWITCH(seeds.crashes_are_finds)},
    {"AFL_SKIP_CRASHES", NULL, "skip crashing and slow seeds, which is the default", IMPLIED},
    {"AFL_IGNORE_SEED_PROBLEMS", NULL, NULL, IMPLIED},

    {HEADING("When to stop")},
    {"AFL_BENCH_UNTIL_CRASH", NULL, "after the first crash", SWITCH(stop.on_crash)},
    {"AFL_BENCH_JUST_ONE", NULL, "after one queue entry", SWITCH(stop.after_one_entry)},
    {"AFL_EXIT_ON_TIME", "seconds", "after this long without a new queue entry",
     SECONDS(stop.idle_ms, 0)},
    {"AFL_EXIT_WHEN_DONE", NULL, "when nothing is pending and many cycles have found nothing",
     SWITCH(stop.when_done)},

    {HEADING("The target's process")},
    {"AFL_PRELOAD", "libraries", "LD_PRELOAD for the target alone", TEXT(target.preload)},
    {"AFL_TARGET_ENV", "list", "variables for the target alone, such as A=1 B='x y'",
     TEXT(target.target_env)},
    {"AFL_HANG_TMOUT", "ms", "the longer timeout that confirms a hang (default: 1000)",
     NUMBER(hang_timeout_ms, 1, DAY_MS)},
    {"AFL_FORKSRV_INIT_TMOUT", "ms", "how long the target may take to start",
     NUMBER(target.start_timeout_ms, 0, INT32_MAX)},
    {"AFL_CRASH_EXITCODE", "code", "an exit code that counts as a crash",
     FIELD(parse_exit_code, target.crash_exit_code)},
    {"AFL_KILL_SIGNAL", "number", "the signal that ends a run (default: 9)",
     NUMBER(target.kill_signal, 1, LAST_SIGNAL)},
    {"AFL_FORK_SERVER_KILL_SIGNAL", "number", "the signal that ends the fork server (default: 15)",
     NUMBER(target.server_kill_signal, 1, LAST_SIGNAL)},
    {"AFL_MAP_SIZE", "bytes", "map size for a target built by AFL or AFL++ (default: 8M)",
     SIZE(target.map_size, 1, 512 * MB)},
    {"AFL_MAPSIZE", "bytes", NULL, SIZE(target.map_size, 1, 512 * MB)},
    {"AFL_PERSISTENT", NULL, "treat the target as persistent", SWITCH(target.force_persistent)},
    {"AFL_DEFER_FORKSRV", NULL, "treat the target as deferred", SWITCH(target.force_deferred)},
    {"AFL_EARLY_FORKSERVER", NULL, "fork before the target's constructors, which may start threads",
     IMPLIED},
    {"AFL_NO_FORKSRV", NULL, "execute the target anew for each input",
     SWITCH(target.no_fork_server)},
    {"AFL_SP_REWIND", "0|start|1",
     "0 forks for each input; start rewinds the process, but never goes on from the middle of a "
     "run (default: 1, which does both)",
     FIELD(parse_rewind, target.rewind)},
    {"AFL_SP_NO_REPEAT", NULL, "under --net, give the server the real date and real random bytes",
     SWITCH(target.real_chance)},
    {"AFL_SP_REAL_FILES", NULL, "under --net, give the server no private view of the file system",
     SWITCH(target.real_files)},
    {"AFL_SKIP_BIN_CHECK", NULL, "allow a script or a launcher as the target",
     SWITCH(target.skip_binary_check)},
    {"AFL_TMPDIR", "dir", "folder for the input file", TEXT(output.temp_dir)},
    {"AFL_DEBUG_CHILD", NULL, "show the target's output", SWITCH(target.show_output)},

    {HEADING("Mutation")},
    {"AFL_CUSTOM_MUTATOR_LIBRARY", "libraries", "custom mutators with AFL++'s C interface",
     TEXT(mutation.custom_libraries)},
    {"AFL_CUSTOM_MUTATOR_ONLY", NULL, "use no built-in mutations", SWITCH(mutation.custom_only)},
    {"AFL_POST_PROCESS_KEEP_ORIGINAL", NULL, "save inputs as they were before post-processing",
     SWITCH(mutation.keep_original)},
    {"AFL_DISABLE_TRIM", NULL, "do not shorten queue entries", SWITCH(mutation.no_trim)},
    {"AFL_NO_TRIM", NULL, NULL, SWITCH(mutation.no_trim)},
    {"AFL_NO_AUTODICT", NULL, "use no automatic dictionary", SWITCH(mutation.no_auto_dictionary)},
    {"AFL_INPUT_LEN_MIN", "bytes", "the same as -g", SIZE(mutation.min_size, 0, INPUT_LIMIT)},
    {"AFL_INPUT_LEN_MAX", "bytes", "the same as -G", SIZE(mutation.max_size, 1, INPUT_LIMIT)},

    {HEADING("Syncing")},
    {"AFL_SYNC_TIME", "minutes",
     "time between syncs (default: about a second, while that is cheap)",
     RANGE(parse_duration, sync.interval_ms, 1, FOREVER_MS), .unit = 60000},
    {"AFL_IMPORT_FIRST", NULL, "sync before fuzzing", SWITCH(sync.import_first)},
    {"AFL_FINAL_SYNC", NULL, "sync before stopping", SWITCH(sync.final_sync)},
    {"AFL_NO_SYNC", NULL, "never sync", SWITCH(sync.disabled)},

    {HEADING("Display and machine")},
    {"AFL_NO_UI", NULL, "log lines instead of the screen, as without a terminal", SWITCH(no_ui)},
    {"AFL_FORCE_UI", NULL, "the screen even without a terminal", SWITCH(force_ui)},
    {"AFL_QUIET", NULL, "no progress lines, and no notes on the machine", SWITCH(quiet)},
    {"AFL_DEBUG", NULL, "a log line every second, with the stage and the feedbacks", SWITCH(debug)},
    {"AFL_FUZZER_STATS_UPDATE_INTERVAL", "seconds",
     "time between writes of fuzzer_stats (default: 2)", SECONDS(output.stats_interval_ms, 1)},
    {"AFL_NO_CRASH_README", NULL, "write no crashes/README.txt", SWITCH(output.no_crash_readme)},
    {"AFL_NO_AFFINITY", NULL, "do not bind to a CPU", SWITCH(no_affinity)},
    {"AFL_TRY_AFFINITY", NULL, "bind only if a CPU is free, which is the default", IMPLIED},
    {"AFL_SKIP_CPUFREQ", NULL, "no note on the CPU governor", SWITCH(no_governor_note)},
    {"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", NULL, "no note on a piped core_pattern",
     SWITCH(no_core_pattern_note)},
    {"AFL_IGNORE_UNKNOWN_ENVS", NULL, "no note on unknown AFL_ names",
     SWITCH(no_unknown_name_note)},

    {HEADING("AFL++ variables that are accepted and have no effect")},
    {"AFL_FAST_CAL", NULL, "these tune parts of AFL++ that work differently here", IGNORED},
    {"AFL_CMPLOG_ONLY_NEW", NULL, NULL, IGNORED},
    {"AFL_TESTCACHE_SIZE", NULL, NULL, IGNORED},
    {"AFL_SHUFFLE_QUEUE", NULL, NULL, IGNORED},
    {"AFL_EXPAND_HAVOC_NOW", NULL, NULL, IGNORED},
    {"AFL_KEEP_TIMEOUTS", NULL, NULL, IGNORED},
    {"AFL_IGNORE_TIMEOUTS", NULL, NULL, IGNORED},
    {"AFL_CYCLE_SCHEDULES", NULL, NULL, IGNORED},
    {"AFL_NO_ARITH", NULL, NULL, IGNORED},
    {"AFL_NO_STARTUP_CALIBRATION", NULL, NULL, IGNORED},
    {"AFL_NO_WARN_INSTABILITY", NULL, NULL, IGNORED},
    {"AFL_NO_FASTRESUME", NULL, NULL, IGNORED},
    {"AFL_IJON_*", NULL, NULL, IGNORED},
    {"AFL_NO_IJON", NULL, "annotations always count; build without them", IGNORED},
    {"AFL_SHA1_FILENAMES", NULL, "saved files keep AFL's names, which hold their ids", IGNORED},
    {"AFL_PERSISTENT_RECORD", NULL, "triage always keeps the earlier inputs that a crash needs",
     IGNORED},
    {"AFL_STATSD*", NULL, "no metrics are sent; read fuzzer_stats", IGNORED},

    {HEADING("AFL and AFL++ variables that are refused")},
    {"AFL_PYTHON_MODULE", NULL,
     "Python mutators are not supported; use a C one through AFL_CUSTOM_MUTATOR_LIBRARY", REFUSED},
    {"AFL_POST_LIBRARY", NULL,
     "AFL's post-processors are not supported; export afl_custom_post_process from a library in "
     "AFL_CUSTOM_MUTATOR_LIBRARY",
     REFUSED},
    {"AFL_CUSTOM_MUTATOR_LATE_SEND", NULL,
     "afl_custom_fuzz_send is always called before the run; have it send from a thread of its own",
     REFUSED},
};

const size_t option_count = ARRAY_LEN(option_table);
