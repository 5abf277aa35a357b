#include "sp_report/triage/sequence.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>

static void adopt(struct sequence *sequence, struct bytes input) {
    sequence->inputs =
        grow(sequence->inputs, &sequence->capacity, sequence->count + 1, sizeof input);
    sequence->inputs[sequence->count++] = input;
}

void sequence_append(struct sequence *sequence, struct bytes input) {
    adopt(sequence, (struct bytes){xmemdup(input.data, input.size), input.size});
}

void sequence_free(struct sequence *sequence) {
    for (size_t i = 0; i < sequence->count; i++)
        free((void *)sequence->inputs[i].data);
    free(sequence->inputs);
    *sequence = (struct sequence){0};
}

size_t sequence_bytes(const struct sequence *sequence) {
    size_t total = 0;
    for (size_t i = 0; i < sequence->count; i++)
        total += sequence->inputs[i].size;
    return total;
}

static bool read_one(struct sequence *sequence, const char *path, size_t *room) {
    size_t size;
    uint8_t *data = file_read(path, *room, &size, NULL);
    if (!data)
        return false;
    adopt(sequence, (struct bytes){data, size});
    *room -= size;
    return true;
}

bool sequence_read(struct sequence *sequence, const char *path) {
    size_t room = SEQUENCE_LIMIT;
    struct names paths;
    if (!dir_walk(path, &paths))
        return errno == ENOTDIR && read_one(sequence, path, &room);
    bool whole = paths.count;
    errno = ENOENT;
    for (size_t i = 0; i < paths.count && whole; i++)
        whole = read_one(sequence, paths.items[i], &room);
    names_free(&paths);
    return whole;
}
