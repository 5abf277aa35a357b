/* A harness with a bug for each letter that follows a '!'. -DFIXED mends them all. */
#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-*): the bugs are the point. */
#define APART __attribute__((noinline, disable_tail_calls))

static volatile int sink;
static volatile size_t too_much = 1 << 16;
static char source[1 << 16];
static char *volatile nowhere;
static void (*volatile no_function)(void);

static APART void copy_name(void) {
    memcpy(nowhere, source, too_much);
}

static APART void copy_title(void) {
    memcpy(nowhere, source + 1, too_much - 1);
}

static APART void write_past_end(void) {
    char *volatile block = malloc(8);
    block[8] = 1;
    free(block);
}

static APART void check_balance(void) {
    assert(sink == 12345);
}

static APART void call_nothing(void) {
    no_function();
}

static APART void descend_right(void);

static APART void descend_left(void) {
    if (too_much)
        descend_right();
}

static APART void descend_right(void) {
    descend_left();
}

static APART void add_too_much(void) {
    sink = INT_MAX;
    sink = sink + 1;
}

static APART void babble(void) {
    for (int byte = 0; byte < 256; byte++)
        fputc(byte, stderr);
    fputs("\n::error::injected\nAssertion ]]></failure>&\"'\x1b[2J\xed\xa0\x80\xef\xbf\xbe\n",
          stderr);
    abort();
}

/* Only the first process ever to get here crashes. */
static APART void crash_once(void) {
    if (unlink(getenv("BUGS_FUSE")) == 0)
        abort();
}

static APART void trigger(uint8_t letter) {
    static void (*const bugs[256])(void) = {
        ['n'] = copy_name,    ['t'] = copy_title,   ['h'] = write_past_end, ['a'] = check_balance,
        ['c'] = call_nothing, ['l'] = descend_left, ['r'] = descend_right,  ['u'] = add_too_much,
        ['b'] = babble,       ['o'] = crash_once,
    };
#ifdef FIXED
    letter = 0;
#endif
    if (bugs[letter])
        bugs[letter]();
}
/* NOLINTEND(clang-analyzer-*) */

/* Each digit is another path to the same bug. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t i = 0; i + 1 < size; i++)
        if (data[i] == '!')
            trigger(data[i + 1]);
        else if (data[i] == '1')
            sink++;
        else if (data[i] == '2')
            too_much++, too_much--;
        else if (data[i] == '3')
            nowhere = NULL;
    return 0;
}
