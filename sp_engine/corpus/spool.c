#include "sp_engine/corpus/spool.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each file is a fixed part of all before it. So a terabyte takes under 200 mappings, far below
 * vm.max_map_count, and little address space is reserved ahead, which ulimit -v would count. */
#define LEAST_FILE_SIZE ((size_t)16 << 20)
#define FILE_GROWTH_DIVISOR 16

/* On a page fault Linux maps this much of a file at once, so residency is counted in such units. */
#define WINDOW_SIZE ((size_t)64 << 10)

struct spool_file {
    uint8_t *mapping;
    size_t capacity, used;
    bool *resident; /* By window. */
};

struct spool {
    char *dir;
    size_t budget, heap_bytes, mapped_bytes, resident_bytes;
    struct spool_file *files;
    size_t file_count, file_capacity;
    int fd; /* Of the last file, the only one that grows; -1 before the first. */
};

struct spool *spool_new(const char *dir, size_t budget) {
    struct spool *spool = xcalloc(1, sizeof *spool);
    *spool = (struct spool){.dir = xstrdup(dir), .budget = budget, .fd = -1};
    return spool;
}

void spool_free(struct spool *spool) {
    if (!spool)
        return;
    for (size_t i = 0; i < spool->file_count; i++) {
        munmap(spool->files[i].mapping, spool->files[i].capacity);
        free(spool->files[i].resident);
    }
    if (spool->fd >= 0)
        close(spool->fd);
    free(spool->files);
    free(spool->dir);
    free(spool);
}

static _Noreturn void die_of_disk(const struct spool *spool) {
    die("Cannot write the queue's spool file in '%s': %s.\n"
        "  Beyond %zu MiB, the queue needs its size on disk a second time. All that was saved is "
        "intact.\n"
        "  Make room there (and check ulimit -f), then resume with -i -.",
        spool->dir, strerror(errno), spool->budget >> 20);
}

static _Noreturn void die_of_mapping(const struct spool *spool) {
    die("Cannot map the queue's spool file in '%s' after %zu MiB: %s.\n  %s", spool->dir,
        spool->mapped_bytes >> 20, strerror(errno),
        errno == ENOMEM ? "The queue needs its size in address space. Raise ulimit -v and resume "
                          "with -i -, or shrink the corpus with afl-cmin."
                        : "Give -o a folder on a file system that supports mmap().");
}

/* By name and not with O_TMPFILE, which NFS lacks. */
static int open_unlinked(const struct spool *spool) {
    char *path = xformat("%s/.spool", spool->dir);
    unlink(path); /* A kill may have left one. */
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || unlink(path) != 0)
        die_of_disk(spool);
    free(path);
    return fd;
}

static size_t window_count(size_t size) {
    return (size + WINDOW_SIZE - 1) / WINDOW_SIZE;
}

static struct spool_file *file_with_room(struct spool *spool, size_t size) {
    if (spool->file_count) {
        struct spool_file *last = &spool->files[spool->file_count - 1];
        if (size <= last->capacity - last->used)
            return last;
        close(spool->fd);
    }
    size_t capacity = MAX(LEAST_FILE_SIZE, spool->mapped_bytes / FILE_GROWTH_DIVISOR);
    capacity = MAX(capacity, size);
    spool->fd = open_unlinked(spool);
    void *mapping = mmap(NULL, capacity, PROT_READ, MAP_SHARED, spool->fd, 0);
    if (mapping == MAP_FAILED)
        die_of_mapping(spool);
    spool->mapped_bytes += capacity;
    spool->files =
        grow(spool->files, &spool->file_capacity, spool->file_count + 1, sizeof *spool->files);
    struct spool_file *file = &spool->files[spool->file_count++];
    *file = (struct spool_file){.mapping = mapping,
                                .capacity = capacity,
                                .resident = xcalloc(window_count(capacity), sizeof(bool))};
    return file;
}

struct bytes spool_copy(struct spool *spool, struct bytes original) {
    if (original.size <= spool->budget - spool->heap_bytes) {
        spool->heap_bytes += original.size;
        return (struct bytes){xmemdup(original.data, original.size), original.size};
    }
    struct spool_file *file = file_with_room(spool, original.size);
    /* On a full disk write() fails, where a store through the mapping would raise SIGBUS. */
    if (!write_all(spool->fd, original.data, original.size))
        die_of_disk(spool);
    struct bytes copy = {file->mapping + file->used, original.size};
    file->used += original.size;
    return copy;
}

/* NULL for a copy on the heap. */
static struct spool_file *file_of(const struct spool *spool, struct bytes copy) {
    for (size_t i = spool->file_count; i-- > 0;)
        if ((uintptr_t)copy.data - (uintptr_t)spool->files[i].mapping < spool->files[i].used)
            return &spool->files[i];
    return NULL;
}

/* Room in a file is not reused: the queue replaces an entry only to trim it, which is rare. */
void spool_discard(struct spool *spool, struct bytes copy) {
    if (file_of(spool, copy))
        return;
    spool->heap_bytes -= copy.size;
    free((void *)copy.data);
}

/* The pages stay in the kernel's cache while memory is plentiful, so most come back cheaply. */
static void release_pages(struct spool *spool) {
    for (size_t i = 0; i < spool->file_count; i++) {
        struct spool_file *file = &spool->files[i];
        madvise(file->mapping, file->capacity, MADV_DONTNEED);
        memset(file->resident, 0, window_count(file->capacity) * sizeof(bool));
    }
    spool->resident_bytes = 0;
}

void spool_will_read(struct spool *spool, struct bytes copy) {
    struct spool_file *file = file_of(spool, copy);
    if (!file)
        return;
    if (spool->resident_bytes > spool->budget)
        release_pages(spool);
    size_t offset = (size_t)(copy.data - file->mapping);
    for (size_t i = offset / WINDOW_SIZE; i < window_count(offset + copy.size); i++) {
        spool->resident_bytes += file->resident[i] ? 0 : WINDOW_SIZE;
        file->resident[i] = true;
    }
}
