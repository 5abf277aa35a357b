/* The input is a text to edit. Its second half is also the partner to borrow from. */
#include "sp_mutate/syntax.h"
#include "sp_base/alloc.h"
#include "sp_mutate/havoc.h"

#include <assert.h>

enum { MUTANTS = 16, GROWTH = 40 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct bytes text = {data, size};
    for (uint32_t at = 0; at < size && at < SYNTAX_PIECE_LIMIT; at += 7) {
        uint32_t end = syntax_piece_end(text, at);
        assert(end >= at && end <= size && end - at <= SYNTAX_PIECE_LIMIT);
        assert(syntax_next_group(text, at).end <= size);
    }
    struct havoc *havoc = must(havoc_new());
    struct havoc_sources sources = {.partner = {data + size / 2, size - size / 2}, .is_text = true};
    struct rng rng = {size};
    uint8_t *mutant = xcalloc(size + GROWTH, 1);
    for (int i = 0; i < MUTANTS; i++) {
        size_t capacity = size + 1 + rng_below(&rng, GROWTH);
        uint8_t *buffer = memcpy(mutant + size + GROWTH - capacity, data, size);
        size_t made = havoc_mutate(havoc, &rng, &sources, buffer, size, capacity).size;
        assert(made >= 1 && made <= capacity);
    }
    free(mutant);
    havoc_free(havoc);
    return 0;
}
