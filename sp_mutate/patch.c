#include "sp_mutate/patch.h"

#include "sp_mutate/goals.h"
#include "sp_mutate/text.h"

#define RENAME_LIMIT 8

size_t patch_size_limit(const struct patch *patch, struct bytes input) {
    return input.size + (size_t)patch->change.added * (patch->everywhere ? RENAME_LIMIT : 1);
}

static size_t apply_at(const struct patch *patch, uint32_t offset, struct bytes input, uint8_t *out,
                       size_t capacity) {
    struct resize change = {offset, patch->change.removed, patch->change.added};
    size_t kept_from = (size_t)change.offset + change.removed;
    size_t size = input.size - change.removed + change.added;
    if (kept_from > input.size || size > capacity)
        return 0;
    memmove(out, input.data, change.offset);
    memmove(out + change.offset + change.added, input.data + kept_from, input.size - kept_from);
    size_t written = change.added < sizeof patch->text ? change.added : sizeof patch->text;
    memcpy(out + change.offset, patch->text, written);
    memset(out + change.offset + written, 0, change.added - written);
    return size;
}

size_t patch_apply(const struct patch *patch, struct bytes input, uint8_t *out, size_t capacity) {
    uint8_t old[SP_COMPARE_BYTES];
    struct resize change = patch->change;
    struct bytes name = {old, change.removed};
    bool renames = patch->everywhere && name.size && name.size <= sizeof old &&
                   change.offset + name.size <= input.size;
    if (renames)
        memcpy(old, input.data + change.offset, name.size);
    size_t size = apply_at(patch, change.offset, input, out, capacity);
    for (int i = 1; renames && size && i < RENAME_LIMIT; i++) {
        struct bytes made = {out, size};
        change.offset = text_find_name(made, change.offset + change.added, name);
        if (change.offset == size)
            break;
        size = apply_at(patch, change.offset, made, out, capacity);
    }
    return size;
}

uint64_t patch_effect(const struct patch *patch, struct bytes input) {
    struct resize change = patch->change;
    struct bytes text = {patch->text, change.added < sizeof patch->text ? change.added : 0};
    if (change.added == change.removed && text.size) {
        const uint8_t *old = input.data + change.offset;
        while (text.size && text.data[text.size - 1] == old[text.size - 1])
            text.size--;
        for (; text.size && *text.data == *old; old++, change.offset++)
            text = (struct bytes){text.data + 1, text.size - 1};
        if (!text.size)
            return 0;
    }
    return goal_key(change.offset, text) + 2 * (change.added - change.removed) + patch->everywhere;
}
