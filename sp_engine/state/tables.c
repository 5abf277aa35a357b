#include "sp_engine/state/tables.h"

#include "sp_abi/table.h"
#include "sp_base/alloc.h"
#include "sp_base/id_map.h"
#include "sp_engine/state/evidence.h"

#include <zlib.h>

#define WORD_LIMIT 16384

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(SP_VARIABLE_FIELD, VARIABLE_FIELD) && SAME(SP_SITE_INDIRECT, SITE_INDIRECT),
               "the catalog numbers its kinds as the table does");

/* All that is known of an id. It enters the catalog with its first site. */
struct record {
    struct variable variable;
    bool declared;
    uint32_t index;
    size_t site_capacity;
};

struct tables {
    struct catalog catalog;
    size_t variable_capacity, site_capacity;

    struct record *records;
    size_t record_count, record_capacity;
    struct id_map numbers; /* Of the records. */

    struct evidence *evidence;
    struct tokens *words;

    void **blocks; /* What the catalog's strings and enumerators point into. */
    size_t block_count, block_capacity;
    size_t unpacked_total;
    bool out_of_sites;
};

/* An unpacked table. Its records are not aligned, so they are copied out. */
struct unit {
    uint32_t version;
    struct sp_table_counts counts;
    const uint8_t *variables, *enumerators, *sites, *constants, *facts;
    const char *text;
};

#define READ_RECORD(record, array, index)                                                          \
    memcpy(&(record), (array) + (size_t)(index) * sizeof(record), sizeof(record))

struct tables *tables_new(void) {
    struct tables *tables = xcalloc(1, sizeof *tables);
    tables->evidence = evidence_new();
    tables->words = must(tokens_new(WORD_LIMIT));
    return tables;
}

void tables_free(struct tables *tables) {
    if (!tables)
        return;
    for (size_t i = 0; i < tables->record_count; i++)
        free(tables->records[i].variable.sites);
    for (size_t i = 0; i < tables->block_count; i++)
        free(tables->blocks[i]);
    evidence_free(tables->evidence);
    tokens_free(tables->words);
    free(tables->blocks);
    id_map_free(&tables->numbers);
    free(tables->records);
    free(tables->catalog.variables);
    free(tables->catalog.sites);
    free(tables);
}

static struct record *find_record(const struct tables *tables, uint64_t id) {
    uint32_t number = id_map_find(&tables->numbers, id);
    return number == ID_ABSENT ? NULL : &tables->records[number];
}

static void add_record(struct tables *tables, struct record record) {
    tables->records =
        grow(tables->records, &tables->record_capacity, tables->record_count + 1, sizeof record);
    id_map_add(&tables->numbers, record.variable.id, tables->record_count);
    tables->records[tables->record_count++] = record;
}

static void *keep(struct tables *tables, void *block) {
    tables->blocks =
        grow(tables->blocks, &tables->block_capacity, tables->block_count + 1, sizeof block);
    return tables->blocks[tables->block_count++] = block;
}

/* On success and failure alike, the caller frees `*body`. */
static const char *unpack(struct tables *tables, struct bytes table, uint32_t *version,
                          uint8_t **body, size_t *size) {
    struct sp_table_header header;
    if (table.size < sizeof header)
        return "it is cut short";
    memcpy(&header, table.data, sizeof header);
    if (header.magic != SP_TABLE_MAGIC)
        return "it is not a table of variables";
    *version = header.version;
    if (header.version < 1 || header.version > SP_TABLE_VERSION)
        return "it is from a newer afl-sp-cc; rebuild the target, or upgrade afl-fuzz";
    if (header.unpacked_size > SP_TABLE_SIZE_LIMIT)
        return "it unpacks to more than 64 MiB";
    if (header.unpacked_size > TABLES_SIZE_LIMIT - tables->unpacked_total)
        return "the target's tables unpack to more than 512 MiB";
    tables->unpacked_total += header.unpacked_size;

    uLongf unpacked = *size = header.unpacked_size;
    *body = xrealloc(NULL, *size + 1, 1);
    int result =
        uncompress(*body, &unpacked, table.data + sizeof header, table.size - sizeof header);
    return result == Z_OK && unpacked == *size ? NULL : "its compressed data is damaged";
}

static bool lay_out(struct unit *unit, const uint8_t *body, size_t size) {
    size_t counts_size =
        unit->version == 1 ? offsetof(struct sp_table_counts, facts) : sizeof unit->counts;
    if (size < counts_size)
        return false;
    memcpy(&unit->counts, body, counts_size);
    const struct sp_table_counts *counts = &unit->counts;
    uint64_t variables = counts_size;
    uint64_t enumerators =
        variables + (uint64_t)counts->variables * sizeof(struct sp_table_variable);
    uint64_t sites =
        enumerators + (uint64_t)counts->enumerators * sizeof(struct sp_table_enumerator);
    uint64_t constants = sites + (uint64_t)counts->sites * sizeof(struct sp_table_site);
    uint64_t facts = constants + (uint64_t)counts->constants * sizeof(struct sp_table_constant);
    uint64_t text = facts + (uint64_t)counts->facts * sizeof(struct sp_table_fact);
    if (text + counts->text_size != size || counts->words >= counts->text_size ||
        body[size - 1] != '\0')
        return false;
    unit->variables = body + variables;
    unit->enumerators = body + enumerators;
    unit->sites = body + sites;
    unit->constants = body + constants;
    unit->facts = body + facts;
    unit->text = (const char *)body + text;
    return true;
}

static bool records_are_sound(const struct unit *unit) {
    const struct sp_table_counts *counts = &unit->counts;
    for (uint32_t i = 0; i < counts->variables; i++) {
        struct sp_table_variable v;
        READ_RECORD(v, unit->variables, i);
        if (MAX(MAX(v.name, v.type), MAX(v.file, v.function)) >= counts->text_size ||
            (uint64_t)v.first_enumerator + v.enumerator_count > counts->enumerators ||
            v.kind > SP_VARIABLE_FIELD || v.bits < 1 || v.bits > 64)
            return false;
    }
    for (uint32_t i = 0; i < counts->enumerators; i++) {
        struct sp_table_enumerator enumerator;
        READ_RECORD(enumerator, unit->enumerators, i);
        if (enumerator.name >= counts->text_size)
            return false;
    }
    for (uint32_t i = 0; i < counts->sites; i++) {
        struct sp_table_site site;
        READ_RECORD(site, unit->sites, i);
        if (MAX(site.file, site.function) >= counts->text_size ||
            site.variable >= counts->variables || site.kind > SP_SITE_INDIRECT)
            return false;
    }
    for (uint32_t i = 0; i < counts->constants; i++) {
        struct sp_table_constant constant;
        READ_RECORD(constant, unit->constants, i);
        if ((uint64_t)constant.offset + constant.size > counts->text_size)
            return false;
    }
    for (uint32_t i = 0; i < counts->facts; i++) {
        struct sp_table_fact fact;
        READ_RECORD(fact, unit->facts, i);
        if (fact.kind > SP_FACT_SHARED)
            return false;
    }
    return true;
}

static const struct enumerator *take_enumerators(struct tables *tables, const struct unit *unit) {
    struct enumerator *all = keep(tables, xcalloc(unit->counts.enumerators + 1, sizeof *all));
    for (uint32_t i = 0; i < unit->counts.enumerators; i++) {
        struct sp_table_enumerator enumerator;
        READ_RECORD(enumerator, unit->enumerators, i);
        all[i] = (struct enumerator){unit->text + enumerator.name, enumerator.value};
    }
    return all;
}

/* The first declaration stands; later copies can only add to how it is read. */
static void merge_variable(struct tables *tables, struct variable copy, bool declared) {
    struct record *record = find_record(tables, copy.id);
    if (!record) {
        add_record(tables, (struct record){copy, declared, NO_VARIABLE, 0});
        return;
    }
    struct variable *known = &record->variable;
    copy.switched_on = known->switched_on |= copy.switched_on;
    copy.decides = known->decides |= copy.decides;
    copy.handed_on = known->handed_on |= copy.handed_on;
    if (declared && !record->declared) {
        copy.function = known->function;
        copy.sites = known->sites;
        copy.site_count = known->site_count;
        *known = copy;
        record->declared = true;
    }
    if (record->index != NO_VARIABLE)
        tables->catalog.variables[record->index] = *known;
}

/* Facts may come before or after the unit that describes their variable. */
static void refresh_evidence(void *context, uint64_t id) {
    struct tables *tables = context;
    struct record *record = find_record(tables, id);
    if (!record)
        return;
    struct tally tally = evidence_for(tables->evidence, id);
    record->variable.tests = tally.tests;
    record->variable.constants = tally.constants;
    record->variable.sizes = tally.sizes;
    if (record->index != NO_VARIABLE)
        tables->catalog.variables[record->index] = record->variable;
}

static void take_facts(struct tables *tables, const struct unit *unit) {
    for (uint32_t i = 0; i < unit->counts.facts; i++) {
        struct sp_table_fact fact;
        READ_RECORD(fact, unit->facts, i);
        evidence_add(tables->evidence, &fact, refresh_evidence, tables);
    }
}

static void take_variables(struct tables *tables, const struct unit *unit) {
    const struct enumerator *enumerators = take_enumerators(tables, unit);
    for (uint32_t i = 0; i < unit->counts.variables; i++) {
        struct sp_table_variable v;
        READ_RECORD(v, unit->variables, i);
        struct variable copy = {
            .id = v.id,
            .scope_id = v.scope_id,
            .name = unit->text + v.name,
            .type = unit->text + v.type,
            .file = unit->text + v.file,
            .function = unit->text + v.function,
            .line = v.line,
            .kind = (enum variable_kind)v.kind,
            .bits = v.bits,
            .is_signed = v.flags & SP_VARIABLE_SIGNED,
            .is_bool = v.flags & SP_VARIABLE_BOOL,
            .switched_on = v.flags & SP_VARIABLE_SWITCHED_ON,
            .decides = v.flags & SP_VARIABLE_DECIDES,
            .handed_on = v.flags & SP_VARIABLE_HANDED_ON,
            .is_depth = v.flags & SP_VARIABLE_DEPTH,
            .enumerators = v.enumerator_count ? enumerators + v.first_enumerator : NULL,
            .enumerator_count = v.enumerator_count,
        };
        merge_variable(tables, copy, !(v.flags & SP_VARIABLE_UNDECLARED));
        refresh_evidence(tables, v.id);
    }
}

/* Returns the variable's index in the catalog. */
static uint32_t attach_site(struct tables *tables, struct record *record, uint32_t site,
                            const char *function) {
    struct catalog *catalog = &tables->catalog;
    struct variable *variable = &record->variable;
    if (record->index == NO_VARIABLE) {
        record->index = catalog->variable_count++;
        catalog->variables = grow(catalog->variables, &tables->variable_capacity,
                                  catalog->variable_count, sizeof *variable);
    }
    if (!*variable->function)
        variable->function = function;
    variable->sites =
        grow(variable->sites, &record->site_capacity, variable->site_count + 1, sizeof site);
    variable->sites[variable->site_count++] = site;
    catalog->variables[record->index] = *variable;
    return record->index;
}

static void take_sites(struct tables *tables, const struct unit *unit, uint32_t first) {
    for (uint32_t i = 0; i < unit->counts.sites; i++) {
        struct sp_table_site site;
        struct sp_table_variable variable;
        READ_RECORD(site, unit->sites, i);
        READ_RECORD(variable, unit->variables, site.variable);
        const char *function = unit->text + site.function;
        tables->catalog.sites[first + i] = (struct site){
            .variable = attach_site(tables, find_record(tables, variable.id), first + i, function),
            .line = site.line,
            .function_id = site.function_id,
            .file = unit->text + site.file,
            .function = function,
            .kind = (enum site_kind)site.kind,
        };
    }
}

static void take_constants(const struct unit *unit, struct tokens *constants) {
    for (uint32_t i = 0; constants && i < unit->counts.constants; i++) {
        struct sp_table_constant constant;
        READ_RECORD(constant, unit->constants, i);
        const uint8_t *data = (const uint8_t *)unit->text + constant.offset;
        tokens_add(constants, (struct bytes){data, constant.size});
    }
}

static void take_words(const struct unit *unit, struct tokens *words) {
    for (const char *at = unit->text + unit->counts.words; unit->counts.words && *at;) {
        size_t size = strcspn(at, " ");
        tokens_add(words, (struct bytes){(const uint8_t *)at, size});
        at += size + (at[size] != 0);
    }
}

/* Once a unit has been left out, the numbers of all later sites would be wrong. */
static bool append_blank_sites(struct tables *tables, uint32_t count) {
    struct catalog *catalog = &tables->catalog;
    tables->out_of_sites |= count > TABLES_SITE_LIMIT - catalog->site_count;
    if (tables->out_of_sites)
        return false;
    catalog->sites = grow(catalog->sites, &tables->site_capacity, catalog->site_count + count + 1,
                          sizeof *catalog->sites);
    while (count--)
        catalog->sites[catalog->site_count++] =
            (struct site){.variable = NO_VARIABLE, .file = "", .function = ""};
    return true;
}

const char *tables_add(struct tables *tables, struct bytes table, uint32_t site_count,
                       struct tokens *constants) {
    uint32_t first_site = tables->catalog.site_count;
    if (!append_blank_sites(tables, site_count))
        return "the target has more than 4,194,304 store sites";

    uint8_t *body = NULL;
    size_t size = 0;
    struct unit unit = {0};
    const char *refusal = unpack(tables, table, &unit.version, &body, &size);
    if (!refusal && !(lay_out(&unit, body, size) && records_are_sound(&unit)))
        refusal = "its records are damaged";
    if (!refusal && unit.counts.sites != site_count)
        refusal = "it does not have as many sites as its unit";
    if (!refusal) {
        unit.text = keep(tables, xmemdup(unit.text, unit.counts.text_size));
        take_variables(tables, &unit);
        take_facts(tables, &unit);
        take_sites(tables, &unit, first_site);
        take_constants(&unit, constants);
        take_words(&unit, tables->words);
    }
    free(body);
    return refusal;
}

const struct catalog *tables_catalog(const struct tables *tables) {
    return &tables->catalog;
}

const struct tokens *tables_words(const struct tables *tables) {
    return tables->words;
}

uint32_t tables_find(const struct tables *tables, uint64_t id) {
    const struct record *record = find_record(tables, id);
    return record ? record->index : NO_VARIABLE;
}

void tables_set_unreached(struct tables *tables, uint32_t variable, double unreached) {
    tables->catalog.variables[variable].unreached = unreached;
}
