/* Built without instrumentation, so that no fuzzer learns anything from it. */
#include "world.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include "../heap.h"
#include "../section.h"

enum { MAX_OUTPUT = 1 << 16 };

struct file {
    uint8_t *bytes;
    uint64_t size, room, at;
};

/* The one declaration that we need, so that this file can be checked without the library. */
struct tiff *TIFFClientOpenExt(const char *name, const char *mode, void *handle,
                               ssize_t (*read)(void *, void *, ssize_t),
                               ssize_t (*write)(void *, void *, ssize_t),
                               uint64_t (*seek)(void *, uint64_t, int), int (*close)(void *),
                               uint64_t (*size)(void *), void *map, void *unmap, void *options);

extern char __start_tiff_data[], __stop_tiff_data[], __start_tiff_bss[], __stop_tiff_bss[];

static struct section data, bss;
static struct file input, output;
static uint8_t written[MAX_OUTPUT];
static jmp_buf way_out;

static ssize_t file_read(void *handle, void *bytes, ssize_t wanted) {
    struct file *file = handle;
    if (wanted <= 0 || file->at >= file->size)
        return 0;
    uint64_t left = file->size - file->at,
             count = (uint64_t)wanted < left ? (uint64_t)wanted : left;
    memcpy(bytes, file->bytes + file->at, count);
    file->at += count;
    return (ssize_t)count;
}

/* Past its room, a file is as on a full disk. */
static ssize_t file_write(void *handle, void *bytes, ssize_t count) {
    struct file *file = handle;
    if (count < 0 || file->at > file->room || (uint64_t)count > file->room - file->at)
        return -1;
    if (file->at > file->size)
        memset(file->bytes + file->size, 0, file->at - file->size);
    memcpy(file->bytes + file->at, bytes, count);
    file->at += count;
    file->size = file->at > file->size ? file->at : file->size;
    return count;
}

static uint64_t file_seek(void *handle, uint64_t offset, int whence) {
    struct file *file = handle;
    return file->at = offset + (whence == SEEK_CUR   ? file->at
                                : whence == SEEK_END ? file->size
                                                     : 0);
}

static int file_close(void *handle) {
    (void)handle;
    return 0;
}

static uint64_t file_size(void *handle) {
    return ((struct file *)handle)->size;
}

/* Takes the place of the library's own, so that no real file is ever opened. */
struct tiff *TIFFOpenExt(const char *name, const char *mode, void *options) {
    struct file *file = mode[0] == 'r' ? &input : &output;
    if (file == &output)
        output = (struct file){.bytes = written, .room = sizeof written};
    file->at = 0;
    return TIFFClientOpenExt(name, mode, file, file_read, file_write, file_seek, file_close,
                             file_size, NULL, NULL, options);
}

void world_begin(const uint8_t *image, size_t size) {
    if (!data.saved) {
        data = section_save(__start_tiff_data, __stop_tiff_data);
        bss = section_save(__start_tiff_bss, __stop_tiff_bss);
    }
    section_restore(&data);
    section_restore(&bss);
    heap_restore();
    input = (struct file){.bytes = (uint8_t *)image, .size = size};
}

_Noreturn void world_exit(int status) {
    (void)status;
    longjmp(way_out, 1);
}

void world_run(int (*tool)(int, char **), int argc, char **argv) {
    optind = 0; /* Makes getopt forget the last command line. */
    if (!setjmp(way_out))
        tool(argc, argv);
}
