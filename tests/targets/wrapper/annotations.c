/* Uses every IJON macro and function, as C89 or as C++. With recorder.c in place
 * of the runtime, it checks the effect of each. */
#include "recorder.h"

#include <stdio.h>

#define TOP (~(uint64_t)0)

static int failures;

static void expect(int holds, int line) {
    if (!holds)
        failures += printf("line %d\n", line) > 0;
}

#define EXPECT(condition) expect(condition, __LINE__)

/* Whether a statement leaves the same mark for x = a as for x = b. */
#define SAME_MARK(statement, a, b, same)                                                           \
    do {                                                                                           \
        const int64_t values[2] = {a, b};                                                          \
        uint64_t marks[2];                                                                         \
        volatile int turn;                                                                         \
        for (turn = 0; turn < 2; turn = turn + 1) {                                                \
            int64_t x = values[turn];                                                              \
            statement;                                                                             \
            marks[turn] = recorded.hash;                                                           \
        }                                                                                          \
        EXPECT((marks[0] == marks[1]) == (same));                                                  \
    } while (0)

static void check_marks(void) {
    static const char *const words[] = {"mab", "max", "mob"};
    uint64_t first;
    SAME_MARK(IJON_SET(x), 1, 1, 1);
    SAME_MARK(IJON_SET(x), 1, 1 + ((int64_t)1 << 32), 0);
    EXPECT(!recorded.counted);
    SAME_MARK(IJON_INC(x), 1, 2, 0);
    EXPECT(recorded.counted);
    SAME_MARK(IJON_CMP(x, 0), 3, 5, 1);
    SAME_MARK(IJON_CMP(x, 0), 3, 7, 0);
    SAME_MARK(IJON_CMP((int)(x * 2), 0), -0x40000000, 1, 1);
    SAME_MARK(IJON_BITS(x), 4, 7, 1);
    SAME_MARK(IJON_BITS(x), 7, 8, 0);
    SAME_MARK(IJON_STRDIST(words[x], "map"), 0, 1, 1);
    SAME_MARK(IJON_STRDIST(words[x], "map"), 0, 2, 0);
    SAME_MARK(ijon_set((uint32_t)x, 1), 1, 2, 0);
    SAME_MARK(ijon_inc(1, (uint32_t)x), 1, 2, 0);
    EXPECT(recorded.counted);
    SAME_MARK(ijon_map_set((uint32_t)x), 1, 2, 0);
    EXPECT(!recorded.counted);
    SAME_MARK(ijon_map_inc((uint32_t)x), 1, 2, 0);
    EXPECT(recorded.counted);
    IJON_SET(1), first = recorded.hash, IJON_SET(1);
    EXPECT(first != recorded.hash);
}

#define RAISES(statement, expected) (statement, EXPECT(recorded.value == (expected)))
#define RAISES_AT(statement, at, expected)                                                         \
    (RAISES(statement, expected), EXPECT(recorded.slot == (at)))

static void check_maxima(void) {
    uint32_t slot;
    uint64_t two = 2, three = 3, end = 0;
    RAISES(IJON_MAX(7), 7);
    slot = recorded.slot;
    RAISES(IJON_MIN(7), TOP - 7);
    EXPECT(slot % 512 != recorded.slot % 512);
    RAISES_AT(IJON_MAX(3, 8), 3, 8);
    RAISES_AT(IJON_MIN(4, 8), 4, TOP - 8);
    RAISES_AT(IJON_MAX_AT(5, 9), 5, 9);
    RAISES_AT(IJON_MIN_AT(6, 9), 6, TOP - 9);
    RAISES_AT(ijon_max(7, 1), 7, 1);
    RAISES_AT(ijon_min(8, 1), 8, TOP - 1);
    RAISES(IJON_MAX(2, 3, 4), ((31 + 2) * 31 + 3) * 31 + 4);
    RAISES(IJON_MIN(2, 0, 4), TOP - (31 + 2));
    RAISES_AT(ijon_max_variadic(9, two, three, end), 9, (31 + 2) * 31 + 3);
    RAISES_AT(ijon_min_variadic(10, two, end), 10, TOP - (31 + 2));
    RAISES(IJON_STACK_MAX(11), 11);
    RAISES(IJON_STACK_MIN(11), TOP - 11);
    RAISES(IJON_MAX_UNTIL(7, 10), TOP - 3);
    RAISES_AT(IJON_MAX_UNTIL_AT(11, 12, 10), 11, TOP);
    RAISES_AT(ijon_max_until(12, 9, 10), 12, TOP - 1);
    RAISES(IJON_DIST(-2, 3), TOP - 5);
    RAISES(IJON_DIST(3, -2), TOP - 5);
}

static uint32_t push_all(const char *steps) {
    ijon_reset_state();
    while (*steps)
        ijon_push_state((uint32_t)*steps++);
    return recorded.state;
}

static void check_state(void) {
    IJON_STATE(5);
    ijon_xor_state(0x10003);
    EXPECT(recorded.state == 6);
    EXPECT(IJON_CTX(recorded.state) != 6);
    IJON_CTX(EXPECT(recorded.state != 6));
    EXPECT(recorded.state == 6);
    EXPECT(push_all("") == 0);
    EXPECT(push_all("ab") != push_all("ba"));
    EXPECT(push_all("abcd") != push_all("xbcd"));
    EXPECT(push_all("aabcd") == push_all("xabcd"));
    EXPECT(push_all("a") != 0 && push_all("xyz") != push_all("a"));
    IJON_DISABLE(), EXPECT(recorded.paused);
    IJON_ENABLE(), EXPECT(!recorded.paused);
    ijon_disable_feedback(), EXPECT(recorded.paused);
    ijon_enable_feedback(), EXPECT(!recorded.paused);
}

static void check_hashes(void) {
    uint32_t stack = ijon_hashstack();
    EXPECT(stack != IJON_HASH_STACK());
    EXPECT(ijon_hashint(1, 2) != ijon_hashint(2, 1));
    EXPECT(IJON_HASH_INT(1, 0x10002) != ijon_hashint(1, 2));
    EXPECT(IJON_HASH_STR(1, "ab") == IJON_HASH_MEM(1, "abc", 2));
    EXPECT(ijon_hashstr(1, "ab") != ijon_hashmem(2, "ab", 2));
    EXPECT(ijon_simple_hash(1) != ijon_simple_hash(2));
    EXPECT(ijon_strdist("abcd", "abx") == 2 && ijon_strdist("ab", "ab") == 2);
    EXPECT(ijon_memdist("a\0bc", "a\0bx", 4) == 3 && ijon_memdist("abc", "abc", 2) == 2);
    /* The test compares this between runs. */
    printf("stack %u\n", stack);
}

int main(void) {
    check_marks();
    check_maxima();
    check_state();
    check_hashes();
    return failures;
}
