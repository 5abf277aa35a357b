#include "sp_report/triage/sequence.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define HEADER "afl-sp sequence 1\n"

void sequence_append(struct sequence *sequence, struct bytes input) {
    sequence->inputs =
        grow(sequence->inputs, &sequence->capacity, sequence->count + 1, sizeof input);
    input.data = xmemdup(input.data, input.size);
    sequence->inputs[sequence->count++] = input;
}

void sequence_free(struct sequence *sequence) {
    for (size_t i = 0; i < sequence->count; i++)
        free((void *)sequence->inputs[i].data);
    free(sequence->inputs);
    *sequence = (struct sequence){0};
}

struct bytes sequence_pack(const struct bytes *inputs, size_t count) {
    char *data;
    size_t size;
    FILE *out = must(open_memstream(&data, &size));
    fputs(HEADER, out);
    for (size_t i = 0; i < count; i++) {
        fprintf(out, "%zu\n", inputs[i].size);
        fwrite(inputs[i].data, 1, inputs[i].size, out);
        fputc('\n', out);
    }
    fclose(out);
    return (struct bytes){must(data), size};
}

bool sequence_unpack(struct sequence *sequence, struct bytes file) {
    size_t at = strlen(HEADER);
    if (file.size <= at || memcmp(file.data, HEADER, at) != 0)
        return false;
    while (at < file.size && sequence->count < SEQUENCE_INPUT_LIMIT) {
        size_t size = 0;
        while (at < file.size && isdigit(file.data[at]) && size < SEQUENCE_LIMIT)
            size = size * 10 + (file.data[at++] - '0');
        if (file.size - at < size + 2 || file.data[at] != '\n' || file.data[at + 1 + size] != '\n')
            return false;
        sequence_append(sequence, (struct bytes){file.data + at + 1, size});
        at += size + 2;
    }
    return at == file.size;
}

bool sequence_read(struct sequence *sequence, const char *path, bool packed) {
    size_t size;
    uint8_t *data = file_read(path, SEQUENCE_LIMIT, &size, NULL);
    if (!data)
        return false;
    bool whole = !packed || sequence_unpack(sequence, (struct bytes){data, size});
    if (!packed)
        sequence_append(sequence, (struct bytes){data, size});
    free(data);
    errno = EBADMSG;
    return whole;
}
