/* sequence.h: inputs that one process runs in order. Most hold a single input. */
#ifndef SP_REPORT_TRIAGE_SEQUENCE_H
#define SP_REPORT_TRIAGE_SEQUENCE_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>

#define SEQUENCE_LIMIT (256U << 20) /* Bytes of a file. */
#define SEQUENCE_INPUT_LIMIT (1U << 20)

/* It owns the bytes. All zero is an empty one. */
struct sequence {
    struct bytes *inputs;
    size_t count, capacity;
};

void sequence_append(struct sequence *sequence, struct bytes input);
void sequence_free(struct sequence *sequence);

/* The form of a file, which docs/formats.md gives. The caller frees the data. */
struct bytes sequence_pack(const struct bytes *inputs, size_t count);

/* Appends the inputs. Returns false if there is none, or the bytes are not that form. */
bool sequence_unpack(struct sequence *sequence, struct bytes file);

/* Appends the file as one input or, if `packed`, the inputs in it. Returns false, with
 * errno set, if it cannot. */
bool sequence_read(struct sequence *sequence, const char *path, bool packed);

#endif
