/* syntax.h: the tokens and balanced pieces of a text, by what most languages have in common:
 * names, numbers, quotes, brackets and tags. Only the bytes near an offset are read, so the cost
 * does not grow with the text. */
#ifndef SP_MUTATE_SYNTAX_H
#define SP_MUTATE_SYNTAX_H

#include "sp_mutate/bytes.h"

#define SYNTAX_PIECE_LIMIT 1024 /* Bytes. */

struct span {
    uint32_t begin, end;
};

static inline struct bytes span_bytes(struct bytes text, struct span span) {
    return (struct bytes){text.data + span.begin, span.end - span.begin};
}

/* Judged by a sample. */
bool syntax_is_text(struct bytes input);

/* The name, number or white space around the offset, or else its one byte. */
struct span syntax_token(struct bytes text, uint32_t offset);

/* Where the piece that begins at `offset` ends. That is a token, a string, brackets with all that
 * they hold, or an element from its tag to its end tag. Returns `offset` if a closing bracket or
 * tag stands there, or nothing. */
uint32_t syntax_piece_end(struct bytes text, uint32_t offset);

/* The first string, bracket or element that begins at or soon after the offset; or an empty span.
 */
struct span syntax_next_group(struct bytes text, uint32_t offset);

#endif
