/* libfuzzer_flags.h: libFuzzer's command line. One table serves the driver in a harness,
 * `afl-fuzz --libfuzzer`, to which the driver hands the fuzzing, and NAME.options. */
#ifndef SP_ABI_LIBFUZZER_FLAGS_H
#define SP_ABI_LIBFUZZER_FLAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* The driver starts `afl-fuzz --libfuzzer HARNESS ARGS... --as-typed WORDS...`. ARGS are as
 * LLVMFuzzerInitialize left them. WORDS are what each new process of the harness is given. */
#define SP_LIBFUZZER_FLAG "--libfuzzer"
#define SP_AS_TYPED_FLAG "--as-typed"
/* In the file of an afl-fuzz that understands this. */
#define SP_LIBFUZZER_SIGNATURE "##SIG_AFL_SP_LIBFUZZER_1##"
/* Has the driver run this one file, whatever its arguments say, and print only a failure. */
#define SP_REPLAY_VARIABLE "__AFL_SP_REPLAY"

#define SP_FOR_EACH_FLAG(NUMBER, TEXT)                                                             \
    NUMBER(runs, -1, "stop after so many runs; 0 only replays the folders. Repeats each file")     \
    NUMBER(max_total_time, 0, "stop after so many seconds")                                        \
    NUMBER(max_len, 0, "cut inputs to this length; 0 is the longest seed's, or at least 4096")     \
    NUMBER(seed, 0, "random seed; 0 picks one")                                                    \
    TEXT(dict, "dictionary file")                                                                  \
    NUMBER(timeout, 1200, "a run that takes so many seconds is a failure; 0 for no limit")         \
    NUMBER(rss_limit_mb, 2048, "so is a process that grows beyond this; 0 for no limit")           \
    NUMBER(malloc_limit_mb, 0, "and, under a sanitizer, one malloc of this size; 0 is as above")   \
    NUMBER(detect_leaks, 1, "under LeakSanitizer, look for the input that leaks")                  \
    TEXT(artifact_prefix, "what precedes the name of a failing input's file (default ./)")         \
    TEXT(exact_artifact_path, "the whole path of that file")                                       \
    NUMBER(create_missing_dirs, 0,                                                                 \
           "make the folders for those files, and the first corpus folder")                        \
    NUMBER(error_exitcode, 77, "exit status of a failure that no sanitizer reported")              \
    NUMBER(timeout_exitcode, 70, "exit status of a timeout")                                       \
    NUMBER(merge, 0, "add to the first folder those files of the others that reach something new") \
    NUMBER(set_cover_merge, 0, "the same")                                                         \
    NUMBER(minimize_crash, 0, "shorten the one file named, keeping its crash")                     \
    NUMBER(jobs, 0, "fuzz so many times, with the output in fuzz-N.log")                           \
    NUMBER(workers, 0, "run so many of those jobs at once; 0 is half the CPUs")                    \
    NUMBER(reload, 1, "let those jobs take up each other's inputs")                                \
    NUMBER(fork, 0, "fuzz with so many processes, as one job")                                     \
    NUMBER(ignore_timeouts, 1, "with -fork, save a timeout and go on")                             \
    NUMBER(ignore_ooms, 1, "with -fork, save an input that takes too much memory and go on")       \
    NUMBER(ignore_crashes, 0, "with -fork, save any other failure and go on")                      \
    TEXT(stop_file, "stop fuzzing once this file exists")                                          \
    NUMBER(print_final_stats, 0, "end with the stat:: lines")                                      \
    NUMBER(verbosity, 1, "0 prints no progress; 2 shows afl-fuzz's own output")                    \
    NUMBER(close_fd_mask, 0, "1 discards the harness's stdout, 2 its stderr, 3 both")              \
    NUMBER(ignore_remaining_args, 0, "leave all later arguments to the harness")                   \
    NUMBER(help, 0, "print this list")

#define SP_NUMBER_FIELD(name, fallback, help) int64_t name;
#define SP_TEXT_FIELD(name, help) const char *name; /* NULL if not given, or empty. */

struct sp_flags {
    SP_FOR_EACH_FLAG(SP_NUMBER_FIELD, SP_TEXT_FIELD)
};

enum sp_flag_fate { SP_FLAG_TAKEN, SP_FLAG_UNKNOWN, SP_FLAG_MALFORMED };

/* Takes one "name=value", which it borrows. */
enum sp_flag_fate sp_flags_take(struct sp_flags *flags, const char *setting);

struct sp_command_line {
    struct sp_flags flags;
    char **paths, **unknown; /* Each ends with NULL. */
    size_t path_count;
    const char *malformed; /* The first flag whose value is no number, or NULL. */
};

/* Borrows the words, which follow the program's name. Returns false if memory is lacking. */
bool sp_command_line_read(struct sp_command_line *line, int count, char **words);
void sp_command_line_free(struct sp_command_line *line);

void sp_flags_list(FILE *out);

#endif
