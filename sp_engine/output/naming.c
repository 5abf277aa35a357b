#include "sp_engine/output/naming.h"

#include "sp_base/alloc.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define PART_SIZE 101
#define ID_DIGITS_LIMIT 9

/* A comma or a colon would read as the start of another field. */
static void copy_plain(char part[PART_SIZE], const char *text) {
    size_t length = strnlen(text, PART_SIZE - 1);
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        part[i] = isalnum(byte) || strchr("._-+=@", byte) ? (char)byte : '_';
    }
    part[length] = 0;
}

/* ClusterFuzz takes any name that holds "orig" for a seed's. */
static void copy_not_seed(char part[PART_SIZE], const char *text) {
    copy_plain(part, text);
    for (char *at = part; (at = strstr(at, "orig"));)
        *at = 'O';
}

/* A seed that comes from an earlier queue keeps its first name. */
static const char *first_name(const char *seed_name) {
    const char *name = basename(seed_name);
    const char *earlier = strstr(name, ",orig:");
    return earlier ? earlier + strlen(",orig:") : name;
}

static void describe(char *text, size_t room, const struct origin *origin) {
    char part[PART_SIZE], source[16] = "";
    if (origin->parent != NO_PARENT)
        snprintf(source, sizeof source, ",src:%06" PRIu32, origin->parent);
    if (origin->seed_name) {
        copy_plain(part, first_name(origin->seed_name));
        snprintf(text, room, ",time:0,execs:0,orig:%s", part);
    } else if (origin->peer) {
        copy_not_seed(part, origin->peer);
        snprintf(text, room, ",sync:%s%s", part, source);
    } else {
        copy_not_seed(part, origin->operation ? origin->operation : "havoc");
        snprintf(text, room, "%s,time:%" PRIu64 ",execs:%" PRIu64 ",op:%s", source, origin->time_ms,
                 origin->executions, part);
    }
}

char *naming_make(enum shelf shelf, uint32_t id, const struct origin *origin, int signal,
                  const char *extension) {
    char description[PART_SIZE + 80], cause[24] = "", suffix[40] = "";
    describe(description, sizeof description, origin);
    if (shelf == SHELF_CRASHES)
        snprintf(cause, sizeof cause, ",sig:%02d", signal);
    bool new_edge = shelf == SHELF_QUEUE && origin->new_edge && !origin->seed_name;
    if (extension)
        snprintf(suffix, sizeof suffix, ".%s", extension);
    const char *ending = strrchr(description, '.');
    if (ending && !new_edge && strcmp(ending, suffix) == 0)
        *suffix = 0;
    return xformat("id:%06" PRIu32 "%s%s%s%s", id, cause, description, new_edge ? ",+cov" : "",
                   suffix);
}

const char *naming_id(const char *name, uint32_t *id) {
    if (strncmp(name, "id:", 3) != 0)
        return NULL;
    size_t digits = strspn(name + 3, "0123456789");
    if (!digits || digits > ID_DIGITS_LIMIT)
        return NULL;
    *id = (uint32_t)strtoul(name + 3, NULL, 10);
    return name + 3 + digits;
}
