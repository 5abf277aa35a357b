/* paths.h: sp_paths, which lists the edges of each queue entry. A later job can tell from it which
 * entries pass some code without running them. Its layout is in docs/formats.md. */
#ifndef SP_ENGINE_OUTPUT_PATHS_H
#define SP_ENGINE_OUTPUT_PATHS_H

#include "sp_mutate/bytes.h"

#include <stdbool.h>

#define PATHS_FILE_NAME "sp_paths"
#define PATHS_FILE_LIMIT (256U << 20) /* Entries beyond it are left out. */

/* Starts as all zeros but for `dir`, which is borrowed. */
struct path_log {
    const char *dir;
    uint8_t *waiting;
    size_t waiting_size, capacity, written;
    bool is_in_place;
};

void path_log_add(struct path_log *log, uint32_t id, const uint32_t *hits, size_t hit_count);

/* Until the first call, the folder keeps the file of the run before. */
void path_log_save(struct path_log *log);
void path_log_free(struct path_log *log);

/* Visits each edge of each entry, up to where the content is damaged or cut short. */
void paths_parse(struct bytes content, void (*visit)(void *context, uint32_t id, uint32_t edge),
                 void *context);

#endif
