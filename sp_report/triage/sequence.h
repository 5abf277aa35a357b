/* sequence.h: inputs that one process runs in order. Most hold a single input. */
#ifndef SP_REPORT_TRIAGE_SEQUENCE_H
#define SP_REPORT_TRIAGE_SEQUENCE_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>

#define SEQUENCE_LIMIT (256U << 20)

/* It owns the bytes. All zero is an empty one. */
struct sequence {
    struct bytes *inputs;
    size_t count, capacity;
};

void sequence_append(struct sequence *sequence, struct bytes input);
void sequence_free(struct sequence *sequence);
size_t sequence_bytes(const struct sequence *sequence);

/* Appends a file, or a folder's files in the order of their names, of at most
 * SEQUENCE_LIMIT bytes in all. Returns false, with errno set, if it cannot. */
bool sequence_read(struct sequence *sequence, const char *path);

#endif
