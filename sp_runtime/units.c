#include "sp_runtime/units.h"

#include "sp_abi/source.h"
#include "sp_runtime/compares.h"
#include "sp_runtime/hazards.h"
#include "sp_runtime/probes.h"

#include <string.h>

#define NO_UNIT UINT32_MAX

/* From the linker: the bounds of the executable. */
extern const char __ehdr_start[] __attribute__((weak)), _end[];

static struct sp_hooks hooks = {sp_probe_store,     sp_probe_store_run, sp_compare_integers,
                                sp_compare_cases,   sp_compare_bytes,   sp_compare_wide,
                                sp_compare_through, sp_check_integers,  sp_check_bytes,
                                sp_hazard_value,    sp_hazard_copy};

/* This process's units, by their number in the registry; NULL if not loaded. */
static struct sp_unit *loaded[SP_UNIT_LIMIT];

/* A module's units register one after another, in the same order every time. */
static struct {
    struct sp_module *module;
    uint32_t next_unit;
} loading;

/* What this process has armed. The list is a copy: by the time that it must be
 * undone, the fuzzer has overwritten its own. */
static struct {
    uint32_t generation, logging;
    uint32_t count;
    struct sp_armed_site sites[SP_ARMED_LIMIT];
} armed;

bool sp_set_writable(void *start, size_t size, bool writable) {
    return SP_RAW(mprotect, start, size, writable ? PROT_READ | PROT_WRITE : PROT_READ) == 0;
}

static uint32_t unit_count(void) {
    return sp_rt.shared->registry.unit_count;
}

static uint32_t unit_of_site(uint32_t site) {
    const struct sp_unit_entry *entries = sp_rt.shared->registry.units;
    uint32_t low = 0, high = unit_count();
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (entries[middle].first_site <= site)
            low = middle;
        else
            high = middle;
    }
    return site - entries[low].first_site < entries[low].site_count ? low : NO_UNIT;
}

/* The gate of checks stays open while there is a checksum, as most batches forgive it. */
static uint32_t logging_wanted(const struct sp_control *control) {
    return (control->command.flags & (SP_RUN_LOGS | SP_RUN_HAZARDS)) |
           (control->checksum_count ? SP_RUN_FORGIVE : 0);
}

static uint32_t common_gates(void) {
    return (armed.logging & SP_RUN_COMPARES ? SP_GATE_COMPARES : 0) |
           (armed.logging & SP_RUN_FORGIVE ? SP_GATE_CHECKS : 0) |
           (armed.logging & SP_RUN_HAZARDS ? SP_GATE_HAZARDS : 0);
}

static void open_site(struct sp_unit *unit, uint32_t site, uint32_t word) {
    unit->site_words[site] = word;
    unit->gates |= 1U << unit->site_gates[site] % 32;
}

/* Arms or disarms the listed sites, in all units or in only one. */
static void set_listed(bool on, uint32_t only_unit) {
    for (uint32_t i = 0; i < armed.count; i++) {
        uint32_t number = unit_of_site(armed.sites[i].site);
        if (number == NO_UNIT || !loaded[number] || (only_unit != NO_UNIT && number != only_unit))
            continue;
        struct sp_unit *unit = loaded[number];
        uint32_t site = armed.sites[i].site - sp_rt.shared->registry.units[number].first_site;
        if (on) {
            open_site(unit, site, armed.sites[i].variable + 1);
        } else {
            unit->site_words[site] = 0;
            unit->gates = common_gates();
        }
    }
}

static void change_logging(uint32_t number, uint32_t before) {
    struct sp_unit *unit = loaded[number];
    unit->gates = common_gates();
    uint32_t first_site = sp_rt.shared->registry.units[number].first_site;
    if (armed.logging & SP_RUN_TRACE)
        for (uint32_t site = 0; site < unit->site_count; site++)
            open_site(unit, site, first_site + site + 1);
    else if (before & SP_RUN_TRACE)
        for (uint32_t site = 0; site < unit->site_count; site++)
            unit->site_words[site] = 0;
}

static __attribute__((noinline)) void rearm(const struct sp_control *control) {
    uint32_t before = armed.logging;
    set_listed(false, NO_UNIT);
    armed.generation = control->plan_generation;
    armed.logging = logging_wanted(control);
    sp_rt.logs_compares = armed.logging & SP_RUN_COMPARES;
    bool tracing = armed.logging & SP_RUN_TRACE;
    hooks.store = tracing ? sp_trace_store : sp_probe_store;
    hooks.store_run = tracing ? sp_trace_store_run : sp_probe_store_run;
    for (uint32_t number = 0; armed.logging != before && number < unit_count(); number++)
        if (loaded[number])
            change_logging(number, before);
    armed.count = tracing ? 0 : control->armed_count;
    memcpy(armed.sites, control->armed, armed.count * sizeof *armed.sites);
    set_listed(true, NO_UNIT);
}

static inline bool are_armed(const struct sp_control *control) {
    return armed.generation == control->plan_generation && armed.logging == logging_wanted(control);
}

bool sp_units_are_armed(void) {
    return are_armed(&sp_rt.shared->control);
}

void sp_units_arm(void) {
    if (!are_armed(&sp_rt.shared->control))
        rearm(&sp_rt.shared->control);
}

/* Two copies of one library have the same key, and both may be loaded. */
static struct sp_module *find_module(uint64_t key, uint32_t edge_count) {
    struct sp_modules *modules = sp_rt.modules;
    uint32_t count = sp_at_most(modules->count, SP_MODULE_LIMIT);
    for (struct sp_module *module = modules->items; module < modules->items + count; module++)
        if (module->key == key && !(module->unit_count && loaded[module->first_unit]))
            return module;
    if (count == SP_MODULE_LIMIT)
        return NULL;
    modules->items[count] = (struct sp_module){.key = key, .first_edge = modules->edge_count};
    modules->edge_count += edge_count;
    modules->count = count + 1;
    return &modules->items[count];
}

/* What does not fit the map shares counters with what did. */
static void place_module(const struct sp_unit *first) {
    uint32_t edge_count = 0;
    for (struct sp_edge_block *block = first->edges_begin; block < first->edges_end; block++)
        edge_count += block->count;
    loading.module = find_module(sp_mix(first->id) + edge_count, edge_count);
    loading.next_unit = 0;
    uint32_t next = loading.module ? loading.module->first_edge : 0;
    for (struct sp_edge_block *block = first->edges_begin; block < first->edges_end; block++) {
        if (block->count <= sp_rt.edge_room)
            block->counters = sp_rt.edges + next % (sp_rt.edge_room - block->count + 1);
        next += block->count;
    }
}

uint8_t *sp_units_add_counters(uint64_t key, size_t count) {
    sp_attach();
    if (!sp_rt.edges || count > sp_rt.edge_room)
        return NULL;
    if (sp_rt.shared && !sp_set_writable(&sp_rt.shared->registry, sizeof(struct sp_registry), true))
        return NULL;
    const struct sp_module *module = find_module(key, count);
    if (sp_rt.shared)
        sp_set_writable(&sp_rt.shared->registry, sizeof(struct sp_registry), false);
    return module ? sp_rt.edges + module->first_edge % (sp_rt.edge_room - count + 1) : NULL;
}

/* Those beyond the limit are left out. */
static void append_conditions(struct sp_registry *registry, const struct sp_unit *first) {
    uint32_t count = registry->condition_count;
    for (struct sp_edge_block *block = first->edges_begin; block < first->edges_end; block++)
        for (uint32_t i = 0; i < block->condition_count && count < SP_CONDITION_LIMIT; i++) {
            registry->conditions[count] = block->conditions[i];
            registry->conditions[count++].first_edge = block->counters - sp_rt.edges;
        }
    __atomic_store_n(&registry->condition_count, count, __ATOMIC_RELEASE);
}

/* If a record does not fit, the log ends in bytes that are none, and so its reader knows. */
static void append_source(struct sp_registry *registry, const void *record, uint64_t size) {
    uint32_t room = SP_SOURCE_BYTES - registry->source_size;
    if (size < room)
        memcpy(registry->source + registry->source_size, record, size);
    else
        size = room;
    __atomic_store_n(&registry->source_size, registry->source_size + size, __ATOMIC_RELEASE);
}

static void append_placements(struct sp_registry *registry, const struct sp_unit *first) {
    for (struct sp_edge_block *block = first->edges_begin; block < first->edges_end; block++) {
        uintptr_t first_edge = (uintptr_t)block->counters - (uintptr_t)sp_rt.edges;
        if (!block->has_key || first_edge > sp_rt.edge_room)
            continue;
        struct sp_source_placement placement = {SP_SOURCE_PLACEMENT_MAGIC, first_edge, 0};
        memcpy(&placement.key, block->conditions + block->condition_count, sizeof placement.key);
        append_source(registry, &placement, sizeof placement);
    }
}

static bool is_placed(const struct sp_unit *unit) {
    return unit->edges_begin < unit->edges_end &&
           (uintptr_t)unit->edges_begin->counters - (uintptr_t)sp_rt.edges <= sp_rt.edge_room;
}

static bool append_unit(struct sp_registry *registry, const struct sp_unit *unit) {
    struct sp_unit_entry entry = {.site_count = unit->site_count, .table_size = unit->table_size};
    if (registry->unit_count) {
        const struct sp_unit_entry *last = &registry->units[registry->unit_count - 1];
        entry.first_site = last->first_site + last->site_count;
        entry.table_offset = last->table_offset + last->table_size;
    }
    if (registry->unit_count == SP_UNIT_LIMIT ||
        entry.site_count > SP_SITE_LIMIT - entry.first_site ||
        entry.table_size > SP_TABLE_BYTES - entry.table_offset)
        return false;
    if (entry.table_size)
        memcpy(registry->tables + entry.table_offset, unit->table, entry.table_size);
    registry->units[registry->unit_count] = entry;
    registry->annotation_count += unit->annotation_count;
    if (unit->version > 1)
        append_source(registry, unit->source, unit->source_size);
    __atomic_store_n(&registry->unit_count, registry->unit_count + 1, __ATOMIC_RELEASE);
    return true;
}

static uint32_t number_unit(struct sp_registry *registry, const struct sp_unit *unit) {
    struct sp_module *module = loading.module;
    if (!module)
        return NO_UNIT;
    if (!module->unit_count)
        module->first_unit = registry->unit_count;
    uint32_t number = module->first_unit + loading.next_unit;
    if (loading.next_unit++ == module->unit_count) {
        if (number != registry->unit_count || !append_unit(registry, unit))
            return NO_UNIT;
        module->unit_count++;
    }
    bool matches = loading.next_unit <= module->unit_count &&
                   registry->units[number].site_count == unit->site_count;
    return matches ? number : NO_UNIT;
}

static void register_natively(struct sp_unit *unit) {
    struct sp_registry *registry = &sp_rt.shared->registry;
    if (!sp_set_writable(registry, sizeof *registry, true))
        return;
    if (!is_placed(unit)) {
        place_module(unit);
        if (loading.module && !loading.module->unit_count) {
            append_conditions(registry, unit);
            append_placements(registry, unit);
        }
    }
    uint32_t number = number_unit(registry, unit);
    registry->overflowed |= number == NO_UNIT;
    sp_set_writable(registry, sizeof *registry, false);
    if (number == NO_UNIT)
        return;
    loaded[number] = unit;
    unit->runtime_private[0] = number + 1;
    unit->hooks = &hooks;
    change_logging(number, 0);
    set_listed(true, number);
}

static bool has_known_version(const struct sp_unit *unit) {
    return unit->version >= 1 && unit->version <= SP_UNIT_VERSION;
}

SP_EXPORT void __sp_register_unit(struct sp_unit *unit) {
    sp_attach();
    if (!has_known_version(unit))
        return;
    if (sp_rt.host == SP_HOST_NATIVE)
        register_natively(unit);
    else if (sp_rt.host == SP_HOST_CLASSIC && !is_placed(unit))
        place_module(unit);
}

/* The executable's units go only at exit, where a write would cost every forked
 * child a page fault. */
SP_EXPORT void __sp_unregister_unit(struct sp_unit *unit) {
    bool in_executable = __ehdr_start && (uintptr_t)unit >= (uintptr_t)__ehdr_start &&
                         (uintptr_t)unit < (uintptr_t)_end;
    if (!in_executable && has_known_version(unit) && unit->runtime_private[0])
        loaded[unit->runtime_private[0] - 1] = NULL;
}
