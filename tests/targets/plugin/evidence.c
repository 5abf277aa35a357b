/* A comment "evidence NAME TESTS CONSTANTS [sizes]" says what the table must hold. */
#include "evidence.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static volatile int sink;

int get_remote(const struct link *link) {
    return link->remote;
}

void set_remote(struct link *link, int value) {
    link->remote = value;
}

static int get_phase(const struct link *link) {
    return link->phase;
}

static void set_phase(struct link *link, int phase) {
    link->phase = phase;
}

static bool is_last(int phase) {
    return phase == 9;
}

static void idle(void) {}

void fields(struct link *link) {
    int copy = get_phase(link);
    switch (copy) {
    case 1:
        set_phase(link, 2);
        break;
    case 2:
    case 3:
        set_phase(link, 4);
        break;
    default:
        link->phase = sink ? 5 : 6;
    }
    if (is_last(link->phase) || (link->phase & 8) || link->phase == sink)
        toggle(link);
    if (link->low == 1)
        link->middle = -1;
    if (link->middle < 0 || link->middle == 2)
        link->low = 0;
    link->middle = 2;
    link->high = 1;
    if (link->next != idle)
        link->next();
    link->next = idle;
}

static int same(int value) {
    return value;
}

void locals(const char *text, char *out) {
    static const char steps[8] = {1, 2, 3};
    int row = 0;                             // evidence row 1 1
    int depth = 0;                           // evidence depth 1 1
    int total = 0;                           // evidence total 0 1
    bool quoted = false;                     // evidence quoted 1 2
    for (int i = 0; i < 9 && text[i]; i++) { // evidence i 0 1
        row = (unsigned char)steps[row * 2 + (text[i] & 1)];
        if (!quoted && ++depth > 3)
            quoted = true;
        total += text[i];
        out[total] = 0;
    }
    sink = same(total);
    if (same(sink) == 3)
        sink = 0;
}

static void *allocate(size_t bytes) {
    return malloc(bytes);
}

void *sizes(const unsigned char *data) {
    size_t count = data[0];  // evidence count 0 0 sizes
    size_t length = data[1]; // evidence length 0 0 sizes
    size_t room = data[2];   // evidence room 0 0 sizes
    int filler = data[3];    // evidence filler 0 0
    size_t offset = data[4]; // evidence offset 0 0
    char scratch[room + 1];
    memset(scratch + offset, filler, length);
    sink = (unsigned char)scratch[0];
    return allocate(count * 4 + 1);
}

void subject(const char *text) {
    (void)text;
}
