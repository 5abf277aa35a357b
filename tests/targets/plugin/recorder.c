/* Stands in for the runtime and prints what the instrumentation reports. The
 * target defines `void subject(const char *text)`, which is given argv[2].
 *
 *   stores    every probe is armed:  "store NAME VALUE KIND LINE OBJECT"
 *   conditions    the same, and then:    "condition NAME NUMBER OUTCOME SIDES"
 *   compares  compare hooks are on:  "compare ...", "wide ...", "cases ...", "bytes ...", "check
 * ..." edges     all is dormant:        "edges" and each counter table     nothing runs: "variable
 * ...", "constant ..." */
#include "sp_abi/condition.h"
#include "sp_abi/unit.h"
#include "sp_base/alloc.h"
#include "sp_engine/state/tables.h"

#include <inttypes.h>
#include <stdio.h>

void subject(const char *text);

static struct sp_unit *units[16];
static size_t unit_count;
static const struct catalog *catalog;
static uint8_t counters[1 << 16];
static size_t counter_count;
static int64_t last_values[1 << 10];

void __sp_register_unit(struct sp_unit *unit) {
    units[unit_count++] = unit;
}

void __sp_unregister_unit(struct sp_unit *unit) {
    unit->gates = 0;
}

static void store(uint32_t word, int64_t value, const void *object) {
    static const char *const kinds[] = {"other",  "constant", "step",    "bitwise",
                                        "update", "entry",    "indirect"};
    const struct site *site = &catalog->sites[word - 1];
    last_values[site->variable % ARRAY_LEN(last_values)] = value;
    printf("store %s %" PRId64 " %s %u %" PRIxPTR "\n", catalog->variables[site->variable].name,
           value, kinds[site->kind], site->line, (uintptr_t)object);
}

static void store_run(uint32_t word, int64_t first, int64_t step, uint64_t count) {
    puts("run");
    for (; count--; first += step)
        store(word, first, NULL);
}

static void compare(uint32_t place, uint32_t shape, uint64_t left, uint64_t right) {
    (void)place;
    printf("compare %x %" PRIx64 " %" PRIx64 "\n", shape, left, right);
}

static void compare_cases(uint32_t place, uint64_t value, const uint64_t *cases) {
    (void)place;
    printf("cases %" PRIu64 " %" PRIx64, cases[1], value);
    for (uint64_t i = 0; i < cases[0]; i++)
        printf(" %" PRIx64, cases[2 + i]);
    puts("");
}

static void compare_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                          size_t limit) {
    (void)place;
    int shown = (int)MIN(limit, 64);
    printf("bytes %x %.*s %.*s\n", kind, shown, (const char *)left, shown, (const char *)right);
}

static void compare_wide(uint32_t place, uint32_t shape, uint64_t left_low, uint64_t left_high,
                         uint64_t right_low, uint64_t right_high) {
    (void)place;
    printf("wide %x %" PRIx64 ":%" PRIx64 " %" PRIx64 ":%" PRIx64 "\n", shape, left_high, left_low,
           right_high, right_low);
}

static void compare_through(uint32_t place, const void *callee, const void *left, const void *right,
                            size_t limit) {
    if (callee == (const void *)memcmp)
        compare_bytes(place, SP_BYTES_MEMORY, left, right, limit);
}

/* These forgive nothing. */
static bool check(uint32_t place, uint32_t shape, uint64_t left, uint64_t right) {
    printf("check ");
    compare(place, shape, left, right);
    return false;
}

static bool check_bytes(uint32_t place, uint32_t kind, const void *left, const void *right,
                        size_t limit) {
    printf("check ");
    compare_bytes(place, kind, left, right, limit);
    return false;
}

static void print_table(const struct tokens *constants) {
    static const char *const kinds[] = {"local", "parameter", "global", "field"};
    for (uint32_t i = 0; i < catalog->variable_count; i++) {
        const struct variable *v = &catalog->variables[i];
        printf("variable|%s|%s|%s|%c%u|%s|%u|%s|%d|%" PRIx64 "|%" PRIx64 "|", v->name,
               kinds[v->kind], v->type,
               v->is_bool     ? 'b'
               : v->is_signed ? 's'
                              : 'u',
               v->bits, v->file, v->line, v->function, v->switched_on, v->id, v->scope_id);
        for (uint32_t e = 0; e < v->enumerator_count; e++)
            printf("%s=%" PRId64 ",", v->enumerators[e].name, v->enumerators[e].value);
        printf("|%u|%u|%d|%d|%d\n", v->tests, v->constants, v->sizes, v->decides, v->is_depth);
    }
    for (size_t i = 0; i < tokens_count(constants); i++) {
        struct bytes token = tokens_get(constants, i);
        printf("constant ");
        for (size_t at = 0; at < token.size; at++)
            printf("%02x", token.data[at]);
        puts("");
    }
}

/* The outcome is for the last value stored; the sides are those that were taken. */
static void print_conditions(const struct tables *tables, const struct sp_edge_block *block) {
    for (uint32_t number = 0; number < block->condition_count; number++) {
        const struct sp_condition *condition = &block->conditions[number];
        uint32_t variable = tables_find(tables, condition->variable);
        printf("condition %s %u %d ", catalog->variables[variable].name, number,
               sp_condition_outcome(condition, last_values[variable % ARRAY_LEN(last_values)]));
        for (int side = 0; side < 2; side++)
            for (int i = 0; i < condition->counter_count[side]; i++)
                if (block->counters[condition->counters[side][i]])
                    printf("%d", side);
        puts("");
    }
}

static void take_over(struct sp_unit *unit, const char *mode, uint32_t first_site) {
    static const struct sp_hooks hooks = {.store = store,
                                          .store_run = store_run,
                                          .compare = compare,
                                          .compare_cases = compare_cases,
                                          .compare_bytes = compare_bytes,
                                          .compare_wide = compare_wide,
                                          .compare_through = compare_through,
                                          .check = check,
                                          .check_bytes = check_bytes};
    unit->hooks = &hooks;
    if (strcmp(mode, "compares") == 0)
        unit->gates = SP_GATE_COMPARES;
    bool armed = strcmp(mode, "stores") == 0 || strcmp(mode, "conditions") == 0;
    for (uint32_t i = 0; armed && i < unit->site_count; i++) {
        unit->site_words[i] = first_site + i + 1;
        unit->gates |= 1U << unit->site_gates[i];
    }
    for (struct sp_edge_block *block = unit->edges_begin; block != unit->edges_end; block++)
        if ((uintptr_t)block->counters - (uintptr_t)counters >= sizeof counters) {
            block->counters = counters + counter_count;
            counter_count += block->count;
        }
}

int main(int argc, char **argv) {
    static struct tables *tables;
    static struct tokens *constants;
    tables = tables_new();
    constants = tokens_new(1024);
    catalog = tables_catalog(tables);
    for (size_t i = 0; i < unit_count; i++) {
        take_over(units[i], argv[1], catalog->site_count);
        struct bytes table = {units[i]->table, units[i]->table_size};
        const char *refusal = tables_add(tables, table, units[i]->site_count, constants);
        if (refusal)
            return puts(refusal), 1;
    }
    if (strcmp(argv[1], "table") == 0)
        return print_table(constants), 0;

    subject(argc > 2 ? argv[2] : "");
    if (strcmp(argv[1], "conditions") == 0)
        for (struct sp_edge_block *block = units[0]->edges_begin; block != units[0]->edges_end;
             block++)
            print_conditions(tables, block);
    if (strcmp(argv[1], "edges") == 0) {
        printf("edges");
        for (size_t i = 0; i < counter_count; i++)
            printf(" %u", counters[i]);
        puts("");
    }
    return 0;
}
