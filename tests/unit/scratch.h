/* scratch.h: a temporary folder that is the working directory during one test. */
#ifndef TESTS_UNIT_SCRATCH_H
#define TESTS_UNIT_SCRATCH_H

#include "sp_base/alloc.h"
#include "sp_base/files.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline int scratch_enter(void **state) {
    const char *temp = getenv("TMPDIR");
    char *dir = *state = xformat("%s/afl-sp-test-XXXXXX", temp ? temp : "/tmp");
    return mkdtemp(dir) ? chdir(dir) : -1;
}

static inline int scratch_remove(const char *path, const struct stat *info, int kind,
                                 struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

static inline int scratch_leave(void **state) {
    int failed = chdir("/") || nftw(*state, scratch_remove, 16, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

/* Makes the file's folder too. */
static inline void put_file(const char *path, const char *text) {
    char *dir = xstrdup(path), *slash = strrchr(dir, '/');
    if (slash) {
        *slash = 0;
        assert_true(dir_make(dir));
    }
    assert_true(file_replace(path, text, strlen(text)));
    free(dir);
}

static inline void assert_file(const char *path, const char *expected) {
    size_t size;
    char *text = (char *)file_read(path, 1 << 20, &size, NULL);
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

#endif
