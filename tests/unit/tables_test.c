#include "sp_abi/table.h"
#include "sp_base/alloc.h"
#include "sp_engine/state/tables.h"
#include "tests/unit/unit.h"

#include <zlib.h>

enum { NAME = 1, FUNCTION = 7, TEXT_SIZE = 12 };
#define TEXT "\0state\0step"

/* A unit with one of each record. */
struct __attribute__((packed)) body {
    struct sp_table_counts counts;
    struct sp_table_variable variable;
    struct sp_table_enumerator enumerator;
    struct sp_table_site site;
    struct sp_table_constant constant;
    struct sp_table_fact fact;
    char text[TEXT_SIZE];
};

static const struct body sound = {
    {1, 1, 1, 1, TEXT_SIZE, 1, FUNCTION},
    {.id = 77, .name = NAME, .line = 3, .enumerator_count = 1, .bits = 32},
    {.value = -5, .name = NAME},
    {.function = FUNCTION, .line = 9, .kind = SP_SITE_STEP},
    {NAME, 5},
    {.subject = 77, .detail = 1, .kind = SP_FACT_TESTED, .count = 3},
    TEXT,
};

struct packed {
    struct sp_table_header header;
    uint8_t stream[256];
    uLongf stream_size;
};

static struct packed pack(const struct body *body) {
    struct packed table = {{SP_TABLE_MAGIC, SP_TABLE_VERSION, sizeof *body}, {0}, 256};
    assert_int_equal(compress(table.stream, &table.stream_size, (const Bytef *)body, sizeof *body),
                     Z_OK);
    return table;
}

static const char *add_packed(struct tables *tables, struct packed table, uint32_t site_count) {
    struct bytes bytes = {(const uint8_t *)&table, sizeof table.header + table.stream_size};
    return tables_add(tables, bytes, site_count, NULL);
}

static const char *add(struct tables *tables, const struct body *body) {
    return add_packed(tables, pack(body), 1);
}

TEST(copies_of_a_variable_are_merged) {
    struct tables *tables = tables_new();
    struct body undeclared = sound;
    undeclared.variable.flags = SP_VARIABLE_UNDECLARED | SP_VARIABLE_SWITCHED_ON;
    undeclared.variable.line = 0;
    assert_null(add(tables, &undeclared));
    assert_null(add(tables, &sound));
    assert_null(add(tables, &undeclared));

    const struct catalog *catalog = tables_catalog(tables);
    assert_int_equal(catalog->variable_count, 1);
    const struct variable *variable = &catalog->variables[tables_find(tables, 77)];
    assert_string_equal(variable->name, "state");
    assert_string_equal(variable->function, "step");
    assert_int_equal(variable->line, 3);
    assert_true(variable->switched_on);
    assert_true(variable->enumerators[0].value == -5);
    assert_int_equal(variable->site_count, 3);
    assert_int_equal(catalog->sites[variable->sites[2]].kind, SITE_STEP);
    assert_int_equal(tables_find(tables, 78), NO_VARIABLE);
    assert_int_equal(tokens_count(tables_words(tables)), 1);
    assert_int_equal(tokens_index(tables_words(tables), LITERAL_BYTES("step")), 0);
    tables_free(tables);
}

TEST(evidence_adds_up_over_units_in_any_order) {
    enum { GETTER = 5 };
    static const struct sp_table_fact facts[] = {
        {77, 1, SP_FACT_TESTED, 3},     {77, 1, SP_FACT_TESTED, 3},
        {GETTER, 2, SP_FACT_TESTED, 1}, {GETTER, 77, SP_FACT_SHARED, 1},
        {GETTER, 0, SP_FACT_SIZES, 1},  {77, 1, SP_FACT_CONSTANT, 1},
    };
    for (size_t first = 0; first < ARRAY_LEN(facts); first++) {
        struct tables *tables = tables_new();
        struct body body = sound;
        for (size_t i = 0; i < ARRAY_LEN(facts); i++) {
            body.variable.id = i == 2 ? 77 : 78;
            body.fact = facts[(first + i) % ARRAY_LEN(facts)];
            assert_null(add(tables, &body));
        }
        const struct variable *variable =
            &tables_catalog(tables)->variables[tables_find(tables, 77)];
        assert_int_equal(variable->tests, 4);
        assert_int_equal(variable->constants, 1);
        assert_true(variable->sizes);
        tables_free(tables);
    }
}

TEST(a_table_of_version_1_is_read_without_evidence) {
    struct __attribute__((packed)) {
        uint32_t counts[5];
        struct sp_table_variable variable;
        struct sp_table_site site;
        char text[TEXT_SIZE];
    } old = {{1, 0, 1, 0, TEXT_SIZE}, {.id = 77, .name = NAME, .bits = 32}, sound.site, TEXT};
    struct packed table = {{SP_TABLE_MAGIC, 1, sizeof old}, {0}, 256};
    assert_int_equal(compress(table.stream, &table.stream_size, (const Bytef *)&old, sizeof old),
                     Z_OK);
    struct tables *tables = tables_new();
    assert_null(add_packed(tables, table, 1));
    assert_string_equal(tables_catalog(tables)->variables[0].name, "state");
    assert_int_equal(tables_catalog(tables)->variables[0].tests, 0);
    tables_free(tables);
}

TEST(many_variables_keep_their_indices) {
    struct tables *tables = tables_new();
    struct body body = sound;
    for (uint64_t i = 0; i < 5000; i++) {
        body.variable.id = i << 40;
        assert_null(add(tables, &body));
    }
    for (uint64_t i = 0; i < 5000; i++)
        assert_int_equal(tables_find(tables, i << 40), i);
    tables_free(tables);
}

TEST(a_refused_unit_keeps_its_place_among_the_sites) {
    struct body damaged[11];
    for (size_t i = 0; i < ARRAY_LEN(damaged); i++)
        damaged[i] = sound;
    damaged[0].counts.variables = UINT32_MAX;
    damaged[1].variable.name = TEXT_SIZE;
    damaged[2].variable.first_enumerator = UINT32_MAX;
    damaged[3].variable.bits = 65;
    damaged[4].enumerator.name = TEXT_SIZE;
    damaged[5].site.variable = 1;
    damaged[6].site.kind = SP_SITE_INDIRECT + 1;
    damaged[7].constant.size = UINT32_MAX;
    damaged[8].text[TEXT_SIZE - 1] = 'x';
    damaged[9].fact.kind = SP_FACT_SHARED + 1;
    damaged[10].counts.facts = UINT32_MAX;

    struct tables *tables = tables_new();
    const struct catalog *catalog = tables_catalog(tables);
    for (size_t i = 0; i < ARRAY_LEN(damaged); i++) {
        assert_string_equal(add(tables, &damaged[i]), "its records are damaged");
        assert_int_equal(catalog->sites[i].variable, NO_VARIABLE);
    }
    assert_int_equal(catalog->variable_count, 0);
    assert_null(add(tables, &sound));
    assert_int_equal(catalog->variables[0].sites[0], ARRAY_LEN(damaged));
    tables_free(tables);
}

TEST(the_envelope_and_the_limits_are_checked) {
    struct tables *tables = tables_new();
    struct packed newer = pack(&sound), huge = newer, cut = newer;
    newer.header.version++;
    huge.header.unpacked_size = SP_TABLE_SIZE_LIMIT + 1;
    cut.stream_size--;
    assert_non_null(strstr(add_packed(tables, newer, 1), "newer"));
    assert_non_null(strstr(add_packed(tables, huge, 1), "64 MiB"));
    assert_non_null(strstr(add_packed(tables, cut, 1), "compressed"));
    assert_non_null(strstr(add_packed(tables, pack(&sound), 2), "as many sites"));
    assert_non_null(strstr(tables_add(tables, (struct bytes){0}, 0, NULL), "cut short"));
    assert_non_null(strstr(add_packed(tables, pack(&sound), UINT32_MAX), "store sites"));
    assert_non_null(add(tables, &sound));
    tables_free(tables);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_of_a_variable_are_merged),
        cmocka_unit_test(evidence_adds_up_over_units_in_any_order),
        cmocka_unit_test(a_table_of_version_1_is_read_without_evidence),
        cmocka_unit_test(many_variables_keep_their_indices),
        cmocka_unit_test(a_refused_unit_keeps_its_place_among_the_sites),
        cmocka_unit_test(the_envelope_and_the_limits_are_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
