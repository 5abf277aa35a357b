#include "sp_engine/output/plot.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/earlier.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define PLOT_FILE "plot_data"
#define FIRST_COLUMN "# relative_time"
#define ROW_LIMIT 512

static const char header[] =
    FIRST_COLUMN ", cycles_done, cur_item, corpus_count, pending_total, pending_favs, map_size, "
                 "saved_crashes, saved_hangs, max_depth, execs_per_sec, total_execs, edges_found\n";

/* False if the file has classic AFL's columns, or is damaged. */
static bool cut_to_whole_rows(int fd) {
    char text[ROW_LIMIT];
    if (pread(fd, text, sizeof text, 0) < (ssize_t)strlen(FIRST_COLUMN) ||
        memcmp(text, FIRST_COLUMN, strlen(FIRST_COLUMN)) != 0)
        return false;
    off_t size = lseek(fd, 0, SEEK_END), tail = MAX(size - ROW_LIMIT, 0);
    ssize_t got = pread(fd, text, sizeof text, tail);
    const char *last = got > 0 ? memrchr(text, '\n', (size_t)got) : NULL;
    return last && ftruncate(fd, tail + (last - text) + 1) == 0;
}

void plot_prepare(const char *dir, bool resumed) {
    char *path = xformat("%s/" PLOT_FILE, dir);
    int fd = resumed ? open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    if (fd >= 0) {
        bool usable = cut_to_whole_rows(fd);
        close(fd);
        if (usable)
            return;
        earlier_put_away(dir, dir, PLOT_FILE);
    }
    disk_replace(dir, PLOT_FILE, text_bytes(header));
}

void plot_append(const char *dir, const struct status *status, double speed) {
    char row[ROW_LIMIT];
    snprintf(row, sizeof row,
             "%" PRIu64 ", %" PRIu64 ", %u, %u, %u, %u, %.2f%%, %u, %u, %u, %.2f, %" PRIu64
             ", %u\n",
             status->totals.run_ms / 1000, status->totals.cycles, status->current_entry,
             status->queue_size, status->pending, status->pending_favoured, status_coverage(status),
             status->saved_crashes, status->saved_hangs, status->max_depth, speed,
             status->totals.executions, status->edges_found);
    disk_append(dir, PLOT_FILE, text_bytes(row));
}
