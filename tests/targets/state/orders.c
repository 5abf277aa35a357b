/* Six long messages, each valid only if it is whole. Every order of three has code of its own, so
 * new edges come only from cutting inputs exactly between messages. The state is the same for
 * any order, so a pool has no reason to keep more than one of them. */
#include <stddef.h>
#include <stdint.h>

enum { VERBS = 6 };

struct session {
    enum { FRESH, BEGUN, HALFWAY, COMPLETE } phase;
};

static volatile int sink;

#define ONE(n)                                                                                     \
    case n:                                                                                        \
        sink = (n) * (n) % 251;                                                                    \
        break;
#define SIX(n)                                                                                     \
    ONE(6 * (n))                                                                                   \
    ONE(6 * (n) + 1) ONE(6 * (n) + 2) ONE(6 * (n) + 3) ONE(6 * (n) + 4) ONE(6 * (n) + 5)
#define MANY(n)                                                                                    \
    SIX(6 * (n))                                                                                   \
    SIX(6 * (n) + 1) SIX(6 * (n) + 2) SIX(6 * (n) + 3) SIX(6 * (n) + 4) SIX(6 * (n) + 5)

__attribute__((optnone, noinline)) static void obey(const uint8_t *verbs) {
    switch (36 * verbs[0] + 6 * verbs[1] + verbs[2]) {
        MANY(0) MANY(1) MANY(2) MANY(3) MANY(4) MANY(5)
    }
}

static size_t size_of(const uint8_t *message) {
    return 41 + 7 * message[0];
}

static int is_whole(const uint8_t *message, size_t room) {
    if (!room || message[0] >= VERBS || room < size_of(message))
        return 0;
    unsigned wrong = 0, seal = message[0];
    for (size_t i = 1; i < size_of(message); i++) {
        seal = (seal * 167 + i) % 251;
        wrong |= seal ^ message[i];
    }
    return !wrong;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct session session = {FRESH};
    uint8_t verbs[3];
    for (size_t at = 0, count = 0; count < 3 && is_whole(data + at, size - at); count++) {
        verbs[count] = data[at];
        at += size_of(data + at);
        session.phase = session.phase == FRESH   ? BEGUN
                        : session.phase == BEGUN ? HALFWAY
                                                 : COMPLETE;
        if (session.phase == COMPLETE)
            obey(verbs);
    }
    return 0;
}
