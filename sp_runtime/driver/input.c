#include "sp_runtime/driver/input.h"

#include "sp_runtime/driver/libfuzzer.h"

#include <stdlib.h>
#include <string.h>

static uint8_t *read_all(long fd, size_t *size) {
    uint8_t *data = NULL;
    long got = 1;
    for (size_t capacity = *size = 0; got > 0 || got == -EINTR; *size += got > 0 ? got : 0) {
        uint8_t *room = *size < capacity ? data : realloc(data, capacity = 2 * capacity + 4096);
        data = room ? room : data;
        got = room ? SP_RAW(read, fd, data + *size, capacity - *size) : -ENOMEM;
    }
    if (got < 0) {
        free(data);
        errno = (int)-got;
        return NULL;
    }
    data[*size] = 0;
    sp_vouch_for_bytes(data, *size + 1);
    return data;
}

uint8_t *sp_input_read(const char *path, size_t *size) {
    if (strcmp(path, "-") == 0)
        return read_all(STDIN_FILENO, size);
    long fd = SP_RAW(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        errno = (int)-fd;
        return NULL;
    }
    uint8_t *data = read_all(fd, size);
    SP_RAW(close, fd);
    return data;
}
