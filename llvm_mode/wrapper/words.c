#include "llvm_mode/wrapper/words.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void words_take(struct words *words, char *allocated) {
    words->items = grow(words->items, &words->capacity, words->count + 2, sizeof(char *));
    words->items[words->count++] = allocated;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word) {
    words_take(words, xstrdup(word));
}

void words_add_all(struct words *words, const char *const *list) {
    while (*list)
        words_add(words, *list++);
}

void words_append(struct words *words, const struct words *more) {
    for (size_t i = 0; i < more->count; i++)
        words_add(words, more->items[i]);
}

void words_free(struct words *words) {
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

bool is_one_of(const char *word, const char *choices) {
    size_t length = strlen(word);
    while (*choices) {
        size_t span = strcspn(choices, " ");
        if (span == length && memcmp(word, choices, span) == 0)
            return true;
        choices += span + (choices[span] == ' ');
    }
    return false;
}

const char *after(const char *word, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(word, prefix, length) == 0 ? word + length : NULL;
}

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

char *share_bytes(const void *data, size_t size) {
    int file = memfd_create("afl-sp-cc", MFD_CLOEXEC);
    /* Above the standard three, even if the build has closed one of them. */
    int kept = file < 0 ? -1 : fcntl(file, F_DUPFD, 3);
    if (kept < 0 || !write_all(kept, data, size))
        refuse("cannot make a file in memory for the compiler: %s.\n"
               "  Raise the limits on open files and memory (ulimit -n, -v).",
               strerror(errno));
    return xformat("/proc/self/fd/%d", kept);
}

char *share_text(const char *text) {
    return share_bytes(text, strlen(text));
}

void add_virtual_file(struct words *flags, const char *name, const char *path) {
    WORDS_ADD(flags, "-Xclang", "-remap-file", "-Xclang");
    words_take(flags, xformat("./%s;%s", name, path));
}

char *program_output(char *const *command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t child;
    bool started = posix_spawn(&child, command[0], &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *in = must(fdopen(ends[0], "r"));
    char *text = NULL;
    size_t capacity = 0;
    bool spoke = getdelim(&text, &capacity, 0, in) > 0;
    fclose(in);
    int status = 0;
    if (started)
        waitpid(child, &status, 0);
    if (spoke && status == 0)
        return text;
    free(text);
    return NULL;
}

void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(1);
}
