#include "sp_abi/libfuzzer_output.h"

#include "sp_abi/raw.h"
#include "sp_abi/sha1.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

/* A CI job often keeps its log and loses its files, so a short input goes into the log too. */
#define LOGGED_INPUT_LIMIT 256

/* Returns 0, or an errno. */
static int write_whole(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        long written = SP_RAW(write, fd, (const char *)data + done, size - done);
        if (written < 0 && written != -EINTR)
            return (int)-written;
        done += written > 0 ? written : 0;
    }
    return 0;
}

void sp_say(int fd, const char *format, ...) {
    static char text[2 * PATH_MAX]; /* Not on the stack, which may have run out. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_whole(fd, text, strlen(text));
}

static void say_base64(int fd, const uint8_t *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static char text[2 * LOGGED_INPUT_LIMIT];
    char *end = text;
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? data[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *end++ = (char)(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    *end = 0;
    sp_say(fd, "Base64: %s\n", text);
}

void sp_save_artifact(int fd, const struct sp_flags *flags, const char *kind, const uint8_t *data,
                      size_t size) {
    const char *prefix = flags->artifact_prefix ? flags->artifact_prefix : "./";
    static char named[PATH_MAX + 1]; /* One that is cut short is still too long to open. */
    static struct sp_sha1 digest;
    digest = sp_sha1(data, size);
    snprintf(named, sizeof named, "%s%s-%s", prefix, kind, digest.hex);
    const char *path = flags->exact_artifact_path ? flags->exact_artifact_path : named;
    int file = (int)SP_RAW(openat, AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int error = file < 0 ? -file : write_whole(file, data, size);
    if (!error)
        sp_say(fd, "artifact_prefix='%s'; Test unit written to %s\n", prefix, path);
    else
        sp_say(fd,
               "ERROR: Cannot write '%s': %s. Give -artifact_prefix a folder that you can "
               "write.\n",
               path, strerror(error));
    if (file >= 0)
        SP_RAW(close, file);
    if (size <= LOGGED_INPUT_LIMIT)
        say_base64(fd, data, size);
}

void sp_say_unknown(int fd, const struct sp_command_line *line) {
    if (!*line->unknown)
        return;
    sp_say(fd, "WARNING: afl-sp ignores these flags:");
    for (char **word = line->unknown; *word; word++)
        sp_say(fd, " %s", *word);
    sp_say(fd, "; -help=1 lists those that it takes.\n");
}

void sp_say_done(int fd, const struct sp_final_stats *stats) {
    sp_say(fd, "Done %" PRIu64 " runs in %" PRIu64 " second(s)\n", stats->runs, stats->seconds);
}

void sp_say_interrupted(int fd) {
    sp_say(fd, "==%d== libFuzzer: run interrupted; exiting\n", getpid());
}

void sp_say_stats(int fd, const struct sp_flags *flags, const struct sp_final_stats *stats) {
    if (flags->print_final_stats)
        sp_say(fd,
               "stat::number_of_executed_units: %" PRIu64 "\n"
               "stat::average_exec_per_sec:     %" PRIu64 "\n"
               "stat::new_units_added:          %" PRIu64 "\n"
               "stat::slowest_unit_time_sec:    %" PRIu64 "\n"
               "stat::peak_rss_mb:              %" PRIu64 "\n",
               stats->runs, stats->seconds ? stats->runs / stats->seconds : 0, stats->new_inputs,
               stats->slowest_seconds, stats->peak_rss_mb);
}
