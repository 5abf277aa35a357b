#include "sp_runtime/rewind/layout.h"

#define TEXT_BYTES (2 << 20)

/* From the loader: an address in the first thread's stack. */
extern void *__libc_stack_end;

static struct {
    size_t count;
    struct sp_region *stack;
    struct sp_region regions[SP_REGION_LIMIT];
} * self;

static size_t index_after(uintptr_t address) {
    size_t low = 0, high = self->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->regions[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const char *read_text(void) {
    char *text = sp_store_take(TEXT_BYTES);
    long fd = SP_OPEN_PROC("self/maps"), got;
    size_t size = 0;
    while ((got = SP_RAW(read, fd, text + size, TEXT_BYTES - 1 - size)) > 0)
        size += got;
    SP_RAW(close, fd);
    text[size] = 0;
    return got == 0 && size < TEXT_BYTES - 1 ? text : NULL;
}

bool sp_layout_read(void) {
    self = sp_store_take(sizeof *self);
    const char *text = read_text();
    while (text && self->count < SP_REGION_LIMIT &&
           sp_maps_read_line(&text, &self->regions[self->count]))
        self->count++;
    size_t stack = index_after((uintptr_t)__libc_stack_end);
    self->stack = &self->regions[stack];
    return text && !*text && stack < self->count;
}

const struct sp_region *sp_layout_find(uintptr_t address) {
    size_t index = index_after(address);
    return index < self->count ? &self->regions[index] : NULL;
}

bool sp_layout_is_stack(const struct sp_region *region) {
    return region == self->stack;
}

/* The kernel keeps a gap below the stack, so whatever is mapped there is a part of it. */
void sp_layout_follow_stack(void) {
    for (size_t step = 16 * SP_PAGE_SIZE; step >= SP_PAGE_SIZE; step /= 16)
        while (SP_RAW(msync, self->stack->start - step, step, MS_ASYNC) == 0)
            self->stack->start -= step;
}
