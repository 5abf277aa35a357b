/* The input is the diff of --changed. */
#include "sp_engine/change/diff.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static void check_version(const struct file_version *version) {
    assert(version->path ? *version->path : !version->line_count);
    for (size_t i = 0; i < version->line_count; i++)
        assert(version->lines[i].number > (i ? version->lines[i - 1].number : 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *error = NULL;
    struct change *change = diff_read(data, size, &error);
    assert(change ? !error : strncmp(error, "line ", 5) == 0 && strchr(error, '\n'));
    size_t fates = 0;
    for (size_t i = 0; change && i < change->file_count; i++) {
        const struct changed_file *file = &change->files[i];
        check_version(&file->before);
        check_version(&file->after);
        assert(file->first_fate == fates && (file->before.line_count || file->after.line_count));
        fates += file->after.line_count;
    }
    assert(!change || (change->fate_count == fates && fates <= size));
    diff_free(change);
    free(error);
    return 0;
}
