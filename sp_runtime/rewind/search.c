/* ASan's shadow spans terabytes, and even its holes take the kernel milliseconds to cross. But only
 * the shadow of what is mapped gets written, so no more of it is searched. */
#include "sp_runtime/rewind/search.h"

#include "sp_runtime/rewind/pagemap.h"

#define PLACE_LIMIT (2 * SP_REGION_LIMIT)
#define MAPPING_LIMIT 256
#define ADDRESS_SPACE (UINT64_C(1) << 47)

/* So large a reservation is the sanitizer's own, and has no shadow until a part of it is mapped. */
#define VAST (UINT64_C(1) << 32)

/* A frame's shadow is written before the stack has grown to hold the frame. */
#define STACK_MARGIN (4 << 20)

SP_OPTIONAL void __asan_get_shadow_mapping(size_t *scale, size_t *offset);

static struct {
    size_t scale, offset; /* Of the shadow; 0 without one. */
    const struct sp_region *stack;
    uint32_t place_count, mapping_count;
    struct sp_range mappings[MAPPING_LIMIT];
    struct sp_range places[PLACE_LIMIT]; /* Those that lately held a new page come first. */
} * self;

struct hunt {
    bool (*take)(uintptr_t page);
    uint64_t wanted;
};

void sp_search_open(void) {
    self = sp_store_take(sizeof *self);
    if (__asan_get_shadow_mapping)
        __asan_get_shadow_mapping(&self->scale, &self->offset);
}

static struct sp_range shadow_of(struct sp_range range) {
    return (struct sp_range){sp_page_start((range.start >> self->scale) + self->offset),
                             sp_page_end((range.end >> self->scale) + self->offset)};
}

static bool is_shadow(const struct sp_region *region) {
    struct sp_range all = shadow_of((struct sp_range){0, ADDRESS_SPACE});
    return self->scale && region->start + SP_PAGE_SIZE >= all.start && region->end <= all.end;
}

static bool is_private_data(const struct sp_region *region) {
    return region->protection & PROT_WRITE && region->kind != SP_REGION_SHARED;
}

static bool may_have_shadow(const struct sp_region *region) {
    return self->scale && !is_shadow(region) && region->start < ADDRESS_SPACE &&
           (region->protection || region->end - region->start < VAST) &&
           !sp_is_runtimes(region->start);
}

static void add_place(struct sp_range range) {
    struct sp_range *last = &self->places[self->place_count - !!self->place_count];
    if (self->place_count && range.start >= last->start && range.start <= last->end + SP_CHEAP_GAP)
        last->end = range.end;
    else
        self->places[self->place_count++] = range;
}

bool sp_search_plan(void) {
    SP_FOR_EACH_REGION(region, SP_EVERYWHERE) {
        if (sp_layout_is_stack(region))
            self->stack = region;
        else if (is_private_data(region) && !is_shadow(region))
            add_place(sp_overlap(SP_EVERYWHERE, region));
    }
    SP_FOR_EACH_REGION(region, SP_EVERYWHERE) {
        if (may_have_shadow(region) && region != self->stack)
            add_place(shadow_of(sp_overlap(SP_EVERYWHERE, region)));
    }
    for (size_t i = 0; i < self->place_count; i++)
        if (!sp_pagemap_can_walk(self->places[i]))
            return false;
    return true;
}

/* With too many, one range stands for all. */
void sp_search_add_mapping(struct sp_range range) {
    if (!self->scale)
        return;
    if (self->mapping_count < MAPPING_LIMIT)
        self->mappings[self->mapping_count++] = range;
    else
        self->mappings[0] = (struct sp_range){0, ADDRESS_SPACE};
}

void sp_search_drop_mappings(void) {
    self->mapping_count = 0;
}

/* A page that is swapped out may not have been written, and so accounts for no fault. */
static bool visit(uintptr_t page, enum sp_page_kind kind, void *context) {
    struct hunt *hunt = context;
    if (kind != SP_PAGE_OWN && kind != SP_PAGE_SWAPPED)
        return true;
    const struct sp_region *region = sp_layout_find(page);
    if (region && region->start <= page && is_private_data(region) && hunt->take(page))
        hunt->wanted -= kind == SP_PAGE_OWN;
    return hunt->wanted;
}

static bool search_in(struct sp_range range, struct hunt *hunt) {
    return !hunt->wanted || sp_pagemap_walk(range, visit, hunt) || !hunt->wanted;
}

static void move_to_front(size_t index) {
    struct sp_range place = self->places[index];
    for (; index; index--)
        self->places[index] = self->places[index - 1];
    self->places[0] = place;
}

bool sp_search(bool (*take)(uintptr_t page), uint64_t enough) {
    struct hunt hunt = {take, enough};
    sp_layout_follow_stack();
    struct sp_range stack = sp_overlap(SP_EVERYWHERE, self->stack);
    bool searched = search_in(stack, &hunt);
    if (self->scale)
        searched &=
            search_in(shadow_of((struct sp_range){stack.start - STACK_MARGIN, stack.end}), &hunt);
    for (size_t i = 0; i < self->mapping_count; i++)
        searched &= search_in(shadow_of(self->mappings[i]), &hunt);
    for (size_t i = 0; i < self->place_count && hunt.wanted; i++) {
        uint64_t wanted = hunt.wanted;
        searched &= search_in(self->places[i], &hunt);
        if (hunt.wanted != wanted)
            move_to_front(i);
    }
    return searched;
}
