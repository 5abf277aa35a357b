#include "sp_engine/output/index.h"

#include "sp_base/alloc.h"
#include "sp_engine/output/disk.h"
#include "sp_engine/output/naming.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define HEADER_PREFIX "afl-sp-index 1 "
#define HEX_DIGITS 16
#define ENTRY_FORMAT "%016" PRIx64 " %s\n"
#define ENTRY_LIMIT (HEX_DIGITS + NAME_MAX + 2)
#define HASHED_LIMIT (1 << 20)

_Static_assert(sizeof HEADER_PREFIX + HEX_DIGITS == INDEX_HEADER_SIZE, "the header is one line");

uint64_t index_hash(struct bytes content) {
    return XXH3_64bits(content.data, content.size);
}

static bool parse_hex(const uint8_t *text, uint64_t *number) {
    char digits[HEX_DIGITS + 1] = {0};
    memcpy(digits, text, HEX_DIGITS);
    *number = strtoull(digits, NULL, 16);
    return strspn(digits, "0123456789abcdef") == HEX_DIGITS;
}

bool index_parse_header(struct bytes text, uint64_t *generation) {
    return text.size >= INDEX_HEADER_SIZE &&
           memcmp(text.data, HEADER_PREFIX, strlen(HEADER_PREFIX)) == 0 &&
           parse_hex(text.data + strlen(HEADER_PREFIX), generation);
}

size_t index_parse_entry(struct bytes text, struct index_entry *entry) {
    entry->name[0] = 0;
    size_t room = MIN(text.size, ENTRY_LIMIT);
    const uint8_t *end = memchr(text.data, '\n', room);
    size_t length = end ? (size_t)(end - text.data) : room;
    /* NFS can show zeros in place of appended bytes that are still on their way. */
    if (memchr(text.data, 0, length))
        return 0;
    if (!end)
        return room == ENTRY_LIMIT ? room : 0;
    if (length > HEX_DIGITS && parse_hex(text.data, &entry->hash)) {
        memcpy(entry->name, text.data + HEX_DIGITS + 1, length - HEX_DIGITS - 1);
        entry->name[length - HEX_DIGITS - 1] = 0;
        if (!naming_id(entry->name, &entry->id) || strchr(entry->name, '/'))
            entry->name[0] = 0;
    }
    return length + 1;
}

void index_append(const char *dir, const char *name, struct bytes content) {
    char line[ENTRY_LIMIT + 1];
    snprintf(line, sizeof line, ENTRY_FORMAT, index_hash(content), name);
    disk_append(dir, INDEX_FILE, text_bytes(line));
}

/* How many of the queue's first entries `text` lists, and in how many bytes. That
 * is 0 bytes if it lists anything else; a last line cut by a kill is left out. */
static size_t agreeing_part(struct bytes text, const struct shelf_names *queue, uint32_t *count) {
    if (!index_parse_header(text, &(uint64_t){0}))
        return 0;
    size_t at = INDEX_HEADER_SIZE;
    struct index_entry entry;
    for (size_t length;
         (length = index_parse_entry((struct bytes){text.data + at, text.size - at}, &entry));
         at += length) {
        if (*count == queue->count || strcmp(entry.name, queue->items[*count]) != 0)
            return *count = 0;
        ++*count;
    }
    return at;
}

static uint64_t hash_of_entry(const char *dir, const char *name) {
    char *path = xformat("%s/queue/%s", dir, name);
    size_t size = 0;
    uint8_t *data = file_read(path, HASHED_LIMIT, &size, &(bool){false});
    uint64_t hash = index_hash((struct bytes){data, data ? size : 0});
    free(data);
    free(path);
    return hash;
}

void index_mend(const char *dir, const struct shelf_names *queue, uint64_t generation) {
    char *path = xformat("%s/" INDEX_FILE, dir);
    size_t size = 0, limit = INDEX_HEADER_SIZE + ((size_t)queue->count + 1) * ENTRY_LIMIT;
    uint8_t *old = file_read(path, limit, &size, NULL);
    uint32_t id = 0;
    size_t kept = old ? agreeing_part((struct bytes){old, size}, queue, &id) : 0;
    if (!kept || kept < size || id < queue->count) {
        struct draft draft;
        FILE *out = draft_begin(&draft);
        if (kept)
            fwrite(old, 1, kept, out);
        else
            fprintf(out, HEADER_PREFIX "%016" PRIx64 "\n", generation);
        for (; id < queue->count; id++)
            fprintf(out, ENTRY_FORMAT, hash_of_entry(dir, queue->items[id]), queue->items[id]);
        draft_replace(&draft, dir, INDEX_FILE);
    }
    free(old);
    free(path);
}
