#include "sp_engine/exec/region.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FEWEST_SLOTS (2 * SP_MAX_SLOTS)

/* Most of the file is room for tables, which are read once. They are left unmapped, so that a
 * second executor still fits under a limit on address space. */
#define WHOLE_PAGES(bytes) (((bytes) + SP_PAGE - 1) / SP_PAGE * SP_PAGE)
#define TABLES_BEGIN offsetof(struct sp_shared, registry.tables)
#define HOLE_BEGIN WHOLE_PAGES(TABLES_BEGIN)
#define HOLE_END offsetof(struct sp_shared, work)

struct region region_open(size_t input_room) {
    struct region region = {.size = sizeof(struct sp_shared) + input_room,
                            .fd = memfd_create("afl-sp", MFD_CLOEXEC | MFD_ALLOW_SEALING),
                            .shared = MAP_FAILED};
    /* Sealed, since our reads would fault if the file shrank. */
    if (region.fd >= 0 && ftruncate(region.fd, (off_t)region.size) == 0 &&
        fcntl(region.fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0)
        region.shared = mmap(NULL, region.size, PROT_READ | PROT_WRITE, MAP_SHARED, region.fd, 0);
    if (region.shared == MAP_FAILED)
        die("Cannot set up %zu MB of address space to share with the target: %s.\n"
            "  Little of it is ever used; raise 'ulimit -v' and 'ulimit -f'.",
            region.size >> 20, strerror(errno));
    munmap((char *)region.shared + HOLE_BEGIN, HOLE_END - HOLE_BEGIN);
    region.seen = xcalloc(SP_COUNTER_LIMIT, 1);
    region.shared->work.progress.magic = SP_WORK_MAGIC;
    for (int source = 0; source < SP_CELL_SOURCES; source++)
        region.shared->control.known_mask[source] = FEWEST_SLOTS - 1;
    return region;
}

void region_close(struct region *region) {
    munmap(region->shared, HOLE_BEGIN);
    munmap((char *)region->shared + HOLE_END, region->size - HOLE_END);
    free(region->table);
    free(region->transcript);
    close(region->fd);
    free(region->seen);
}

void region_mend_seen(struct region *region, uint32_t edge_count) {
    uint8_t *seen = region->shared->work.seen;
    memcpy(seen, region->seen, edge_count);
    memcpy(seen + SP_STATE_BASE, region->seen + SP_STATE_BASE, SP_STATE_SIZE);
}

void region_wipe(struct region *region, uint32_t edge_count) {
    struct sp_work *work = &region->shared->work;
    if (fallocate(region->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  offsetof(struct sp_shared, work), sizeof *work) != 0)
        memset(work, 0, sizeof *work);
    work->progress.magic = SP_WORK_MAGIC;
    region_mend_seen(region, edge_count);
}

void region_set_seen(struct region *region, uint32_t index, uint8_t classes) {
    if (index < SP_COUNTER_LIMIT)
        region->seen[index] = region->shared->work.seen[index] = classes;
}

static struct sp_cell_best *find_cell(struct region *region, uint32_t source, uint32_t key) {
    struct sp_shared *shared = region->shared;
    return sp_cell_find(shared->work.known[source], shared->control.known_mask[source], key);
}

/* A table that is no larger than it must be is quick to fill and stays in cache. */
static void fill_cells(struct region *region, uint32_t source, const struct sp_cell_best *cells,
                       size_t count, size_t least_slots) {
    struct sp_shared *shared = region->shared;
    uint32_t slots = FEWEST_SLOTS, filled = 0;
    while (slots < least_slots && slots < SP_KNOWN_SLOTS)
        slots *= 2;
    memset(shared->work.known[source], 0, slots * sizeof *cells);
    shared->control.known_mask[source] = slots - 1;
    for (size_t i = 0; i < count; i++) {
        struct sp_cell_best *slot = cells[i].key ? find_cell(region, source, cells[i].key) : NULL;
        if (slot) {
            *slot = cells[i];
            filled++;
        }
    }
    shared->work.known_count[source] = filled;
}

void region_set_cells(struct region *region, enum sp_cell_source source,
                      const struct sp_cell_best *cells, size_t count) {
    fill_cells(region, source, cells, count, 3 * count);
}

void region_grow_cells(struct region *region) {
    struct sp_shared *shared = region->shared;
    for (uint32_t source = 0; source < SP_CELL_SOURCES; source++) {
        size_t slots = shared->control.known_mask[source] + 1;
        if (shared->work.known_count[source] <= slots / 2 || slots == SP_KNOWN_SLOTS)
            continue;
        struct sp_cell_best *old = xmemdup(shared->work.known[source], slots * sizeof *old);
        fill_cells(region, source, old, slots, 4 * slots);
        free(old);
    }
}

void region_take_back(struct region *region, const struct exec_result *result) {
    for (size_t i = 0; i < result->hit_count; i++) {
        uint32_t index = sp_hit_index(result->hits[i]);
        region->shared->work.seen[index] = region->seen[index];
    }
    for (size_t i = 0; i < result->cell_count; i++) {
        const struct sp_cell *cell = &result->cells[i];
        struct sp_cell_best *slot = find_cell(region, cell->source, cell->key);
        /* Freeing the slot would hide the keys behind it, so anything beats it instead. */
        if (slot && slot->key)
            *slot = (struct sp_cell_best){.key = cell->key, .input_size = UINT32_MAX};
    }
}

void region_set_plan(struct region *region, const struct sp_plan *plan,
                     const struct sp_armed_site *sites, size_t site_count) {
    struct sp_control *control = &region->shared->control;
    control->plan = plan ? *plan : (struct sp_plan){0};
    control->armed_count = plan ? MIN(site_count, SP_ARMED_LIMIT) : 0;
    if (control->armed_count)
        memcpy(control->armed, sites, control->armed_count * sizeof *sites);
    control->plan_generation++;
}

uint32_t region_edge_count(const struct region *region) {
    uint32_t count = region->shared->registry.modules.edge_count;
    return MIN(count, SP_STATE_BASE);
}

uint32_t region_unit_count(const struct region *region) {
    uint32_t count = region->shared->registry.unit_count;
    return MIN(count, SP_UNIT_LIMIT);
}

static struct sp_unit_entry sound_entry(const struct region *region, uint32_t index) {
    if (index >= region_unit_count(region))
        return (struct sp_unit_entry){0};
    struct sp_unit_entry entry = region->shared->registry.units[index];
    bool fits = (uint64_t)entry.first_site + entry.site_count <= SP_SITE_LIMIT &&
                (uint64_t)entry.table_offset + entry.table_size <= SP_TABLE_BYTES;
    return fits ? entry : (struct sp_unit_entry){0};
}

uint32_t region_site_count(const struct region *region) {
    struct sp_unit_entry last = sound_entry(region, region_unit_count(region) - 1);
    return last.first_site + last.site_count;
}

struct exec_unit region_unit(struct region *region, uint32_t index) {
    struct sp_unit_entry entry = sound_entry(region, index);
    region->table = xrealloc(region->table, entry.table_size + 1, 1);
    ssize_t size = pread(region->fd, region->table, entry.table_size,
                         (off_t)(TABLES_BEGIN + entry.table_offset));
    return (struct exec_unit){entry.site_count, {region->table, MAX(size, 0)}};
}

uint32_t region_source_size(const struct region *region) {
    uint32_t size = region->shared->registry.source_size;
    return MIN(size, SP_SOURCE_BYTES);
}

struct bytes region_source(const struct region *region) {
    uint32_t size = region_source_size(region);
    uint8_t *log = xrealloc(NULL, size + 1, 1);
    ssize_t read = pread(region->fd, log, size, offsetof(struct sp_shared, registry.source));
    return (struct bytes){log, MAX(read, 0)};
}

bool region_condition(const struct region *region, uint32_t index, struct sp_condition *condition) {
    const struct sp_registry *registry = &region->shared->registry;
    if (index >= registry->condition_count || index >= SP_CONDITION_LIMIT)
        return false;
    *condition = registry->conditions[index];
    return true;
}

const struct sp_transcript *region_transcript(struct region *region) {
    if (!region->transcript)
        region->transcript = xcalloc(1, sizeof *region->transcript);
    *region->transcript = region->shared->work.transcript;
    if (!sp_transcript_is_sound(region->transcript))
        region->transcript->line_count = region->transcript->text_size = 0;
    return region->transcript;
}
