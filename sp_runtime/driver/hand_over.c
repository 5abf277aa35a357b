/* Finds our afl-fuzz, and becomes it. */
#include "sp_abi/libfuzzer_output.h"
#include "sp_runtime/driver/by_hand.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Where afl-fuzz was when the harness was linked. */
SP_OPTIONAL extern const char __sp_fuzzer_path[];

/* AFL++ has a program of the same name. */
static bool is_ours(const char *path) {
    static const char signature[] = SP_LIBFUZZER_SIGNATURE;
    struct stat file = {0};
    long fd = SP_RAW(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    void *image = SP_RAW(fstat, fd, &file) == 0 && file.st_mode & S_IXUSR
                      ? sp_raw_address(SP_RAW(mmap, 0, file.st_size, PROT_READ, MAP_PRIVATE, fd))
                      : NULL;
    SP_RAW(close, fd);
    if (!image)
        return false;
    sp_vouch_for_bytes(image, file.st_size);
    bool found = memmem(image, file.st_size, signature, sizeof signature);
    SP_RAW(munmap, image, file.st_size);
    return found;
}

/* `folders` is a list like PATH, or NULL. */
static const char *find_in(const char *folders) {
    static const char *const names[] = {"afl-fuzz", "afl-sp-fuzz"};
    static char path[PATH_MAX];
    for (const char *at = folders; at && *at; at += *at == ':') {
        int length = (int)strcspn(at, ":");
        for (size_t i = 0; length && i < sizeof names / sizeof *names; i++)
            if (snprintf(path, sizeof path, "%.*s/%s", length, at, names[i]) < PATH_MAX &&
                is_ours(path))
                return path;
        at += length;
    }
    return NULL;
}

static const char *find_fuzzer(char *harness) {
    const char *found = find_in(getenv("AFL_PATH"));
    char *slash = strrchr(harness, '/');
    if (!found && slash) {
        *slash = 0;
        found = find_in(harness);
        *slash = '/';
    }
    if (!found && __sp_fuzzer_path && is_ours(__sp_fuzzer_path))
        found = __sp_fuzzer_path;
    return found ? found : find_in(getenv("PATH"));
}

static size_t count_words(char **words) {
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static char **append_arguments(char **end, char **words) {
    for (char **word = words + (*words != NULL); *word; word++)
        *end++ = *word;
    return end;
}

int sp_hand_over(const struct sp_command_line *line, char **words, char **typed) {
    static char harness[PATH_MAX];
    SP_RAW(readlinkat, AT_FDCWD, "/proc/self/exe", harness, sizeof harness - 1);
    const char *fuzzer = find_fuzzer(*harness ? harness : program_invocation_name);
    if (!fuzzer) {
        sp_say(STDERR_FILENO,
               "ERROR: This needs the afl-fuzz of afl-sp, which is not in AFL_PATH, beside the "
               "harness or in PATH. Put it in one of them%s.\n",
               line->path_count ? ", or add -runs=0 to replay the inputs without fuzzing" : "");
        return 1;
    }
    char **command = calloc(count_words(words) + count_words(typed) + 5, sizeof *command);
    if (!command)
        return 1;
    command[0] = (char *)fuzzer;
    command[1] = SP_LIBFUZZER_FLAG;
    command[2] = *harness ? harness : program_invocation_name;
    char **end = append_arguments(command + 3, words);
    *end = SP_AS_TYPED_FLAG;
    append_arguments(end + 1, typed);
    fflush(NULL);
    long error = -SP_RAW(execve, fuzzer, command, environ);
    sp_say(STDERR_FILENO, "ERROR: Cannot execute '%s': %s.\n", fuzzer, strerror((int)error));
    free(command);
    return 1;
}
