/* Runs the input as SQL on an empty database in memory. It can open no file. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <sqlite3.h>

enum { MAX_STEPS = 20000, MAX_VALUE = 1 << 14, MAX_HEAP = 16 << 20 };

static int interrupt(void *unused) {
    (void)unused;
    return 1;
}

/* Pragmas can name folders, and change what outlives the connection. */
static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *trigger) {
    (void)unused, (void)first, (void)second, (void)database, (void)trigger;
    return action == SQLITE_PRAGMA || action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sqlite3 *db;
    char *text = calloc(1, size + 1);
    if (!text || sqlite3_open(":memory:", &db) != SQLITE_OK)
        abort();
    memcpy(text, data, size);
    sqlite3_hard_heap_limit64(MAX_HEAP);
    sqlite3_test_control(SQLITE_TESTCTRL_PRNG_SEED, 1, NULL);
    sqlite3_limit(db, SQLITE_LIMIT_LENGTH, MAX_VALUE);
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(db, authorize, NULL);
    sqlite3_progress_handler(db, MAX_STEPS, interrupt, NULL);
    sqlite3_exec(db, text, NULL, NULL, NULL);
    sqlite3_close(db);
    free(text);
    return 0;
}
