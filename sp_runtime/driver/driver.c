/* Runs a libFuzzer harness: on the fuzzer's inputs, or on the files it is given. */
#include "sp_abi/input_file.h"
#include "sp_abi/signatures.h"
#include "sp_runtime/annotations.h"
#include "sp_runtime/driver/checks.h"
#include "sp_runtime/driver/libfuzzer.h"
#include "sp_runtime/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

SP_OPTIONAL void __sanitizer_set_report_fd(void *fd);

const bool __sp_harness_linked = true;

struct driver {
    sp_test *test;
    char **files; /* Ends with NULL. */
    bool alone;
};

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

static inline void run_input(sp_test *test, const uint8_t *data, size_t size) {
    int verdict =
        __sanitizer_get_allocated_size ? test_exact_copy(test, data, size) : test(data, size);
    if (verdict == -1)
        __afl_coverage_skip();
}

/* Returns the rest of the file, followed by a NUL as under the fuzzer; or NULL. */
static uint8_t *read_all(int fd, size_t *size) {
    uint8_t *data = NULL;
    size_t capacity = 0;
    for (*size = 0;;) {
        if (*size == capacity) {
            capacity = 2 * capacity + 4096;
            uint8_t *larger = realloc(data, capacity);
            if (!larger)
                break;
            data = larger;
        }
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, data + *size, capacity - *size));
        if (got < 0)
            break;
        if (got == 0) {
            data[*size] = 0;
            return data;
        }
        *size += got;
    }
    free(data);
    return NULL;
}

static void run_file(const struct driver *driver, const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    uint8_t *data = fd < 0 ? NULL : read_all(fd, &size);
    if (!data && driver->alone)
        fprintf(stderr, "Skipping %s: %s\n", path, strerror(errno));
    if (fd >= 0 && !is_stdin)
        close(fd);
    if (data && size) {
        if (driver->alone)
            fprintf(stderr, "Running %s (%zu bytes)\n", path, size);
        run_input(driver->test, data, size);
    }
    free(data);
}

/* Scripts written for libFuzzer pass options such as -runs=100. */
static bool is_option(const char *word) {
    return word[0] == '-' && word[1];
}

static void run_files(const struct driver *driver) {
    bool any = false;
    for (char **file = driver->files; *file; file++) {
        if (!is_option(*file)) {
            run_file(driver, *file);
            any = true;
        }
    }
    if (!any && !driver->alone)
        run_file(driver, "-");
}

/* 0 if `text` is not N or -N. */
static unsigned parse_count(const char *text) {
    text += *text == '-';
    if (!*text || text[strspn(text, "0123456789")])
        return 0;
    unsigned long long count = strtoull(text, NULL, 10);
    return count < INT_MAX ? count : INT_MAX;
}

static unsigned take_loop_count(struct driver *driver) {
    char **files = driver->files;
    unsigned count = files[0] && !files[1] && access(files[0], F_OK) ? parse_count(files[0]) : 0;
    driver->files += count != 0;
    const char *setting = getenv("AFL_FUZZER_LOOPCOUNT");
    if (setting && parse_count(setting))
        count = parse_count(setting);
    return count ? count : INT_MAX;
}

static void run_under_tool(struct driver *driver) {
    static const uint8_t warm_up[] = SP_WARM_UP_INPUT;
    unsigned count = take_loop_count(driver);
    if (getenv(SP_CHECKS_VARIABLE)) {
        sp_checks_start((struct sp_limits){2048, 2048}, NULL);
        if (__sp_harness_warm_up())
            sp_checks_run(driver->test, warm_up, sizeof warm_up - 1);
        while (__afl_persistent_loop(count))
            if (!__afl_fuzz_ptr)
                run_files(driver);
            else if (sp_checks_run(driver->test, __afl_fuzz_ptr, *__afl_fuzz_len) == -1)
                __afl_coverage_skip();
        sp_checks_finish();
        return;
    }
    if (__sp_harness_warm_up())
        test_exact_copy(driver->test, warm_up, sizeof warm_up - 1);
    while (__afl_persistent_loop(count)) {
        if (__afl_fuzz_ptr)
            run_input(driver->test, __afl_fuzz_ptr, *__afl_fuzz_len);
        else
            run_files(driver);
    }
}

static void redirect(int fd, const char *path, int flags) {
    int opened = open(path, O_WRONLY | flags, 0644);
    if (opened < 0) {
        fprintf(stderr, "Cannot write to %s: %s\n", path, strerror(errno));
        exit(1);
    }
    dup2(opened, fd);
    if (opened != fd)
        close(opened);
}

/* A sanitizer's report still goes where stderr went before it was closed. */
static void arrange_output(void) {
    const char *log = getenv("AFL_DRIVER_STDERR_DUPLICATE_FILENAME");
    if (log && *log)
        redirect(STDERR_FILENO, log, O_CREAT | O_APPEND);
    const char *setting = getenv("AFL_DRIVER_CLOSE_FD_MASK");
    unsigned mask = setting ? parse_count(setting) : 0;
    if (mask & 2 && __sanitizer_set_report_fd) {
        intptr_t fd = sp_spare_descriptor(STDERR_FILENO);
        __sanitizer_set_report_fd((void *)fd); /* NOLINT(performance-no-int-to-ptr) */
    }
    if (mask & 1)
        redirect(STDOUT_FILENO, "/dev/null", 0);
    if (mask & 2)
        redirect(STDERR_FILENO, "/dev/null", 0);
}

static void print_help(const char *name) {
    printf("This is a fuzzing harness, built with afl-sp.\n"
           "  To run files, in order and in one process:  %s FILE...   (- is stdin)\n"
           "  To fuzz it:  afl-fuzz -i seeds -o out -- %s\n",
           name, name);
}

int LLVMFuzzerRunDriver(int *argc, char ***argv, sp_test *test) {
    static const char signatures[] = SP_PERSISTENT_SIGNATURE "\0" SP_DEFERRED_SIGNATURE;
    SP_KEEP(signatures);
    sp_mutator *mutate =
        LLVMFuzzerCustomMutator || LLVMFuzzerCustomCrossOver ? __sp_harness_mutate : NULL;
    arrange_output();
    if (getenv("AFL_DRIVER_DONT_DEFER"))
        __sp_harness_start(mutate);
    sp_vouch_for_arguments(2);
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(argc, argv);

    struct driver driver = {.test = test, .alone = !__sp_harness_start(mutate)};
    /* The harness may have taken arguments away without ending the list anew. */
    char **files = driver.files = calloc(*argc > 0 ? *argc : 1, sizeof *files);
    if (!files)
        return 1;
    for (int i = 1; i < *argc; i++)
        files[i - 1] = (*argv)[i];
    if (!driver.alone)
        run_under_tool(&driver);
    else if (*argc > 1)
        run_files(&driver);
    else
        print_help(*argc ? (*argv)[0] : "harness");
    if (LLVMFuzzerCleanup)
        LLVMFuzzerCleanup();
    free(files);
    return 0;
}
