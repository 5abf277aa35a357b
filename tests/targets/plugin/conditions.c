/* Each field or global is tested once, in a way of its own. Names that begin with `no_` must not
 * become conditions. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

struct settings {
    int equal, unequal, below, swapped, negated, expected, nested, choice, no_pair, no_sum;
    unsigned above, masked;
    signed char narrow;
    uint16_t cut;
    int64_t wide;
    bool flag;
};

int global;
static volatile int sink;

__attribute__((noinline)) void examine(const struct settings *s, int no_parameter) {
    if (s->equal == 3)
        sink = 1;
    if (s->unequal != -2)
        sink = 2;
    if (s->below < 2)
        sink = 3;
    if (4 <= s->swapped)
        sink = 4;
    if (!s->negated)
        sink = 5;
    if (__builtin_expect(!!(s->expected > 5), 0))
        sink = 6;
    if (s->above > 6)
        sink = 7;
    if ((s->masked & 6) == 4)
        sink = 8;
    if (s->narrow < -1)
        sink = 9;
    if ((uint8_t)s->cut == 0xff)
        sink = 10;
    if (s->wide <= -3)
        sink = 11;
    if (s->flag)
        sink = 12;
    if (global >= 1)
        sink = 13;
    /* The inner branch leaves the outer one's first side without a counter. */
    if (s->nested > 0) {
        if (no_parameter & 1)
            sink = 14;
    }
    switch (s->choice) {
    case -1:
        sink = 15;
        break;
    case 2:
    case 7:
        sink = 16;
        break;
    default:
        break;
    }
    if (s->no_pair == sink)
        sink = 17;
    if (s->no_sum + no_parameter == 4)
        sink = 18;
}

void subject(const char *text) {
    int n = (int)strtol(text, NULL, 10);
    static struct settings s;
    s.equal = s.unequal = s.below = s.swapped = s.negated = s.expected = n;
    s.nested = s.choice = s.no_pair = s.no_sum = global = n;
    s.above = s.masked = n;
    s.narrow = (signed char)n;
    s.cut = n;
    s.wide = n;
    s.flag = n;
    examine(&s, n);
}
