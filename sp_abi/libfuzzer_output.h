/* libfuzzer_output.h: the files that libFuzzer leaves, and the lines that scripts look for in its
 * log. Nothing here allocates, so a dying process may call it. Not thread-safe. */
#ifndef SP_ABI_LIBFUZZER_OUTPUT_H
#define SP_ABI_LIBFUZZER_OUTPUT_H

#include "sp_abi/libfuzzer_flags.h"

/* Flags set the other statuses. */
enum { SP_EXIT_OUT_OF_MEMORY = 71, SP_EXIT_INTERRUPTED = 72 };

/* Writes to the log `fd` at once, past stdio. */
void sp_say(int fd, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Saves a failing input where the flags say, as KIND-SHA1, and tells the log. */
void sp_save_artifact(int fd, const struct sp_flags *flags, const char *kind, const uint8_t *data,
                      size_t size);

/* Names, in one line, the flags that mean nothing to us. */
void sp_say_unknown(int fd, const struct sp_command_line *line);

struct sp_final_stats {
    uint64_t runs, seconds, new_inputs, slowest_seconds, peak_rss_mb;
};

void sp_say_done(int fd, const struct sp_final_stats *stats);
void sp_say_interrupted(int fd);

/* Only under -print_final_stats. */
void sp_say_stats(int fd, const struct sp_flags *flags, const struct sp_final_stats *stats);

#endif
