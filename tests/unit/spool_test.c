#include "sp_engine/corpus/spool.h"
#include "tests/unit/scratch.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define MIB ((size_t)1 << 20)
#define COPIES 100

static uint8_t original[20 * MIB];

static struct bytes filled(size_t number) {
    /* The last is larger than a whole file. */
    size_t size = number == COPIES - 1 ? sizeof original : 1 + number * 9973;
    return (struct bytes){memset(original, (int)number, size), size};
}

TEST(copies_outlast_new_files_and_released_pages) {
    struct spool *spool = spool_new(".", MIB);
    struct bytes copies[COPIES];
    for (size_t i = 0; i < COPIES; i++)
        copies[i] = spool_copy(spool, filled(i));
    for (size_t i = 0; i < COPIES; i++)
        spool_will_read(spool, copies[i]);
    for (size_t i = 0; i < COPIES; i++) {
        assert_true(bytes_equal(copies[i], filled(i)));
        spool_discard(spool, copies[i]);
    }
    assert_int_not_equal(access(".spool", F_OK), 0);
    spool_free(spool);
}

TEST(no_file_is_needed_within_the_budget) {
    struct spool *spool = spool_new("missing", MIB);
    for (int i = 0; i < 3; i++)
        spool_discard(spool, spool_copy(spool, (struct bytes){original, MIB}));
    spool_free(spool);
}

static void assert_limit_is_explained(int resource, const char *cure) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        struct spool *spool = spool_new(".", 0);
        signal(SIGXFSZ, SIG_IGN);
        if (freopen("log", "w", stdout) && setrlimit(resource, &(struct rlimit){MIB, MIB}) == 0)
            spool_copy(spool, (struct bytes){original, 2 * MIB});
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    size_t size;
    char *log = (char *)file_read("log", MIB, &size, NULL);
    assert_true(log && strstr(log, cure));
    free(log);
}

TEST(a_lack_of_disk_or_address_space_is_explained) {
    assert_limit_is_explained(RLIMIT_FSIZE, "Make room");
    assert_limit_is_explained(RLIMIT_AS, "Raise ulimit -v");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(copies_outlast_new_files_and_released_pages),
        scratch_test(no_file_is_needed_within_the_budget),
        scratch_test(a_lack_of_disk_or_address_space_is_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
