#include "sp_engine/output/paths.h"

#include "sp_abi/observation.h"
#include "sp_base/alloc.h"
#include "sp_engine/output/disk.h"

#define PATHS_MAGIC "afl-sp paths\1"
#define MAGIC_SIZE (sizeof PATHS_MAGIC - 1)
#define DRAFT_NAME ".partial.00" /* The next start sweeps it away, if a kill has left it. */
#define WAITING_LIMIT (1U << 20)
#define LONGEST_NUMBER 5

/* Seven bits at a time, the lowest first. */
static uint8_t *put_number(uint8_t *at, uint32_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at++ = (uint8_t)number;
    return at;
}

static bool take_number(struct bytes *rest, uint32_t *number) {
    *number = 0;
    for (unsigned shift = 0; rest->size && shift < 7 * LONGEST_NUMBER; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *number |= (uint32_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static void write_waiting(struct path_log *log) {
    const char *name = log->is_in_place ? PATHS_FILE_NAME : DRAFT_NAME;
    if (!log->written)
        disk_replace(log->dir, name, text_bytes(PATHS_MAGIC));
    if (log->waiting_size)
        disk_append(log->dir, name, (struct bytes){log->waiting, log->waiting_size});
    log->written = MAX(log->written, MAGIC_SIZE) + log->waiting_size;
    log->waiting_size = 0;
}

void path_log_add(struct path_log *log, uint32_t id, const uint32_t *hits, size_t hit_count) {
    size_t count = sp_edge_hits(hits, hit_count);
    size_t most = log->waiting_size + (count + 2) * LONGEST_NUMBER;
    if (MAGIC_SIZE + log->written + most > PATHS_FILE_LIMIT)
        return;
    log->waiting = grow(log->waiting, &log->capacity, most, 1);
    uint8_t *at = put_number(put_number(log->waiting + log->waiting_size, id), (uint32_t)count);
    for (size_t i = 0; i < count; i++)
        at = put_number(at, sp_hit_index(hits[i]) - (i ? sp_hit_index(hits[i - 1]) : 0));
    log->waiting_size = (size_t)(at - log->waiting);
    if (log->waiting_size > WAITING_LIMIT)
        write_waiting(log);
}

void path_log_save(struct path_log *log) {
    write_waiting(log);
    if (!log->is_in_place)
        disk_move(log->dir, DRAFT_NAME, log->dir, PATHS_FILE_NAME);
    log->is_in_place = true;
}

void path_log_free(struct path_log *log) {
    if (log->written && !log->is_in_place)
        disk_remove(log->dir, DRAFT_NAME);
    free(log->waiting);
}

void paths_parse(struct bytes content, void (*visit)(void *context, uint32_t id, uint32_t edge),
                 void *context) {
    if (content.size < MAGIC_SIZE || memcmp(content.data, PATHS_MAGIC, MAGIC_SIZE) != 0)
        return;
    struct bytes rest = {content.data + MAGIC_SIZE, content.size - MAGIC_SIZE};
    for (uint32_t id, count; take_number(&rest, &id) && take_number(&rest, &count);)
        for (uint32_t edge = 0, step; count; count--) {
            if (!take_number(&rest, &step))
                return;
            visit(context, id, edge += step);
        }
}
