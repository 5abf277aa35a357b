/* Looks the input up in a hash table, as a linker looks up a section's name.
 * The names are never compared unless their hashes are equal, so neither edges
 * nor logged compares lead towards one. Aborts when the lookup succeeds. */
#include "hint.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 16, LONGEST = 32 };

struct entry {
    char name[LONGEST];
    uint64_t hash;
};

static struct entry table[BUCKETS];

static uint64_t hash_name(const char *name) {
    uint64_t hash = 5381;
    while (*name)
        hash = (hash ^ (uint8_t)*name++) * 0x9e3779b97f4a7c15U;
    return hash;
}

static const struct entry *lookup(const char *name) {
    HINT(for (int i = 0; i < BUCKETS; i++) if (*table[i].name) IJON_STRDIST(name, table[i].name));
    uint64_t hash = hash_name(name);
    const struct entry *entry = &table[hash >> 60];
    return entry->hash == hash && strcmp(entry->name, name) == 0 ? entry : NULL;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    struct entry known = {.name = ".bootloader"};
    known.hash = hash_name(known.name);
    table[known.hash >> 60] = known;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char name[LONGEST] = "";
    memcpy(name, data, size < LONGEST ? size : LONGEST - 1);
    if (lookup(name))
        abort();
    return 0;
}
