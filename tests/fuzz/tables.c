/* The first byte is the unit's number of sites. The rest is tried as a table, and
 * then as the content of one, since few mutations survive zlib's checksum. */
#include "sp_engine/state/tables.h"
#include "sp_abi/table.h"
#include "sp_base/alloc.h"

#include <zlib.h>

static void check_catalog(const struct tables *tables) {
    const struct catalog *catalog = tables_catalog(tables);
    volatile size_t text_size = 0;
    for (uint32_t i = 0; i < catalog->variable_count; i++) {
        const struct variable *v = &catalog->variables[i];
        text_size += strlen(v->name) + strlen(v->type) + strlen(v->file) + strlen(v->function);
        for (uint32_t e = 0; e < v->enumerator_count; e++)
            text_size += strlen(v->enumerators[e].name);
        for (uint32_t s = 0; s < v->site_count; s++)
            if (catalog->sites[v->sites[s]].variable != i || tables_find(tables, v->id) != i)
                abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    struct bytes rest = {data + 1, size - 1};
    struct sp_table_header header = {SP_TABLE_MAGIC, SP_TABLE_VERSION, rest.size};
    uLongf packed_size = compressBound(rest.size);
    uint8_t *packed = xcalloc(sizeof header + packed_size, 1);
    memcpy(packed, &header, sizeof header);
    compress2(packed + sizeof header, &packed_size, rest.data, rest.size, Z_NO_COMPRESSION);

    struct tables *tables = tables_new();
    struct tokens *constants = must(tokens_new(16));
    tables_add(tables, rest, data[0], constants);
    for (int copy = 0; copy < 2; copy++)
        tables_add(tables, (struct bytes){packed, sizeof header + packed_size}, data[0], constants);
    check_catalog(tables);
    tokens_free(constants);
    tables_free(tables);
    free(packed);
    return 0;
}
