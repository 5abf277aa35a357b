#include "sp_engine/store/checkpoint.h"

#include "sp_base/alloc.h"
#include "sp_engine/store/format1.h"
#include "sp_engine/store/merge.h"
#include "sp_engine/store/records.h"
#include "sp_engine/store/sections.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static void pack_newest_cells(struct packer *packer, const struct feedback *feedback,
                              uint32_t cell_limit) {
    const struct pool *pool = feedback->pool;
    uint32_t count = MIN(pool_count(pool), cell_limit);
    if (!count)
        return;
    bool all = count == pool_count(pool);
    uint32_t *cells = all ? pool_order_by_input(pool) : xcalloc(count, sizeof *cells);
    for (uint32_t i = 0; i < count && !all; i++)
        cells[i] = pool_recent(pool, count - 1 - i);
    for (uint32_t done = 0; done < count;)
        done += pack_cells(packer, feedback, cells + done, count - done);
    free(cells);
}

struct bytes checkpoint_pack(const struct checkpoint_head *head,
                             const struct feedback *const *feedbacks, size_t count,
                             uint32_t cell_limit, struct label_list labels) {
    struct packer packer = {0};
    pack_bytes(&packer, (uint8_t[CHECKPOINT_HEADER_SIZE]){0}, CHECKPOINT_HEADER_SIZE);
    pack_head(&packer, head);
    pack_labels(&packer, labels);
    for (size_t i = 0; i < count; i++) {
        pack_feedback(&packer, feedbacks[i]);
        pack_newest_cells(&packer, feedbacks[i], cell_limit);
    }
    header_fill(packer.data, packer.size);
    return (struct bytes){packer.data, packer.size};
}

static const char *read_any_format(FILE *file, struct checkpoint_head *head,
                                   const struct checkpoint_reader *reader) {
    uint8_t header[CHECKPOINT_HEADER_SIZE];
    const size_t common = CHECKPOINT_VERSION_AT + 1;
    if (fread(header, common, 1, file) != 1 ||
        memcmp(header, CHECKPOINT_MAGIC, CHECKPOINT_VERSION_AT) != 0)
        return "it is not a checkpoint";
    if (header[CHECKPOINT_VERSION_AT] == 1)
        return format1_read(file, head, reader);
    if (header[CHECKPOINT_VERSION_AT] != CHECKPOINT_FORMAT)
        return "its format is that of a later version of afl-sp";
    bool has_header = fread(header + common, sizeof header - common, 1, file) == 1;
    uint64_t length = has_header ? header_length(header) : 0;
    return length && merge_sections(file, length, head, reader) ? NULL : "it is damaged";
}

const char *checkpoint_unpack(struct bytes file, struct checkpoint_head *head,
                              const struct checkpoint_reader *reader) {
    *head = (struct checkpoint_head){0};
    if (!file.size)
        return "it is not a checkpoint";
    FILE *stream = must(fmemopen((void *)file.data, file.size, "r"));
    const char *problem = read_any_format(stream, head, reader);
    fclose(stream);
    return problem;
}

const char *checkpoint_read(const char *path, struct checkpoint_head *head,
                            const struct checkpoint_reader *reader) {
    *head = (struct checkpoint_head){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe must not hold us up. */
    if (fd < 0)
        return errno == ENOENT ? NULL : "it cannot be read";
    FILE *stream = must(fdopen(fd, "r"));
    struct stat info;
    const char *problem = fstat(fd, &info) == 0 && S_ISREG(info.st_mode)
                              ? read_any_format(stream, head, reader)
                              : "it cannot be read";
    fclose(stream);
    return problem;
}
