#include "sp_mutate/patch.h"

#include "sp_mutate/goals.h"

size_t patch_apply(const struct patch *patch, struct bytes input, uint8_t *out, size_t capacity) {
    struct resize change = patch->change;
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
    return goal_key(change.offset, text) + (change.added - change.removed);
}
