/* Runs a libFuzzer harness under a fuzzer or a tool. See by_hand.c for the rest. */
#include "sp_abi/input_file.h"
#include "sp_abi/signatures.h"
#include "sp_runtime/annotations.h"
#include "sp_runtime/driver/by_hand.h"
#include "sp_runtime/driver/checks.h"
#include "sp_runtime/driver/input.h"
#include "sp_runtime/harness.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

SP_OPTIONAL void __sanitizer_set_report_fd(void *fd);

sp_mutator *__sp_harness_mutator(void) {
    return LLVMFuzzerCustomMutator || LLVMFuzzerCustomCrossOver ? __sp_harness_mutate : NULL;
}

/* A sanitizer sees a read past the input only in a block of exactly its size. */
static int test_exact_copy(sp_test *test, const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(size); /* NOLINT(clang-analyzer-optin.portability.UnixAPI) */
    if (copy)
        memcpy(copy, data, size);
    sp_vouch_for_arguments(2);
    int verdict = test(copy ? copy : data, size);
    free(copy);
    return verdict;
}

static inline void run_input(sp_test *test, bool checked, const uint8_t *data, size_t size) {
    int verdict = checked                          ? sp_checks_run(test, data, size)
                  : __sanitizer_get_allocated_size ? test_exact_copy(test, data, size)
                                                   : test(data, size);
    if (verdict == -1)
        __afl_coverage_skip();
}

static void run_files(sp_test *test, bool checked, char **paths) {
    for (char **path = *paths ? paths : (char *[]){"-", NULL}; *path; path++) {
        size_t size;
        uint8_t *data = sp_input_read(*path, &size);
        if (data)
            run_input(test, checked, data, size);
        free(data);
    }
}

/* 0 if `text` is not N or -N. */
static unsigned parse_count(const char *text) {
    if (!text)
        return 0;
    text += *text == '-';
    if (!*text || text[strspn(text, "0123456789")])
        return 0;
    unsigned long long count = strtoull(text, NULL, 10);
    return count < INT_MAX ? count : INT_MAX;
}

/* AFL's driver takes a sole number as the count of inputs for each process. */
static unsigned take_loop_count(struct sp_command_line *line, int argc, char **argv) {
    unsigned count = argc == 2 && access(argv[1], F_OK) != 0 ? parse_count(argv[1]) : 0;
    if (count)
        *line->paths = NULL;
    unsigned setting = parse_count(getenv("AFL_FUZZER_LOOPCOUNT"));
    return setting ? setting : count ? count : INT_MAX;
}

static void run_under_tool(sp_test *test, const struct sp_command_line *line, unsigned count) {
    static uint8_t warm_up[] = SP_WARM_UP_INPUT;
    bool checked = getenv(SP_CHECKS_VARIABLE);
    if (checked)
        sp_checks_start(&line->flags, NULL);
    if (__sp_harness_warm_up())
        (checked ? sp_checks_run : test_exact_copy)(test, warm_up, sizeof warm_up - 1);
    while (__afl_persistent_loop(count)) {
        if (__afl_fuzz_ptr)
            run_input(test, checked, __afl_fuzz_ptr, *__afl_fuzz_len);
        else
            run_files(test, checked, line->paths);
    }
    if (checked)
        sp_checks_finish();
}

static void redirect(int fd, const char *path, int flags) {
    int opened = (int)SP_RAW(openat, AT_FDCWD, path, O_WRONLY | flags, 0644);
    if (opened < 0) {
        fprintf(stderr, "Cannot write to %s: %s\n", path, strerror(-opened));
        exit(1);
    }
    if (opened != fd && SP_RAW(dup3, opened, fd) >= 0)
        SP_RAW(close, opened);
}

/* Returns the descriptor to which reports go: one that stays open if stderr is discarded. */
static int discard_output(int64_t mask, int log) {
    if (mask & 2 && log == STDERR_FILENO) {
        log = sp_spare_descriptor(STDERR_FILENO);
        if (__sanitizer_set_report_fd)
            __sanitizer_set_report_fd((void *)(intptr_t)log); /* NOLINT(*-no-int-to-ptr) */
        redirect(STDERR_FILENO, "/dev/null", 0);
    }
    if (mask & 1)
        redirect(STDOUT_FILENO, "/dev/null", 0);
    return log;
}

static int run_by_hand(sp_test *test, const struct sp_command_line *line, char **words,
                       char **typed, int log) {
    sp_by_hand_make_folders(line);
    if (sp_by_hand_fuzzes(line))
        return sp_hand_over(line, words, typed);
    return sp_by_hand_replay(test, line, discard_output(line->flags.close_fd_mask, log));
}

static char **copy_words(int count, char **words) {
    char **copy = calloc(count > 0 ? (size_t)count + 1 : 1, sizeof *copy);
    for (int i = 0; copy && i < count; i++)
        copy[i] = words[i];
    return copy;
}

int LLVMFuzzerRunDriver(int *argc, char ***argv, sp_test *test) {
    static const char signatures[] = SP_PERSISTENT_SIGNATURE "\0" SP_DEFERRED_SIGNATURE;
    SP_KEEP(signatures);
    /* Static, so that LeakSanitizer finds what they point to even if the harness exits. */
    static char **typed, **left;
    static struct sp_command_line line;
    const char *log_path = getenv("AFL_DRIVER_STDERR_DUPLICATE_FILENAME");
    if (log_path && *log_path)
        redirect(STDERR_FILENO, log_path, O_CREAT | O_APPEND);
    int log = discard_output(parse_count(getenv("AFL_DRIVER_CLOSE_FD_MASK")), STDERR_FILENO);
    if (getenv("AFL_DRIVER_DONT_DEFER"))
        __sp_harness_start();
    typed = copy_words(*argc, *argv);
    sp_vouch_for_arguments(2);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(argc, argv);

    /* The harness may have taken arguments away without ending the list anew. */
    left = copy_words(*argc, *argv);
    if (!typed || !left || !sp_command_line_read(&line, *argc - 1, left + 1))
        return 1;
    int status = 0;
    if (__sp_harness_start())
        run_under_tool(test, &line, take_loop_count(&line, *argc, left));
    else
        status = run_by_hand(test, &line, left, typed, log);
    if (LLVMFuzzerCleanup)
        LLVMFuzzerCleanup();
    return status;
}
