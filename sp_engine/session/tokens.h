/* tokens.h: tells the values that a server makes up, such as a session id, from the words of its
 * protocol, by their looks alone. Pure. */
#ifndef SP_ENGINE_SESSION_TOKENS_H
#define SP_ENGINE_SESSION_TOKENS_H

#include "sp_mutate/bytes.h"

#define TOKEN_LEAST 4
#define TOKEN_LIMIT UINT8_MAX

/* A part of one reply. */
struct token {
    size_t at, size;
    bool is_binary;
    bool is_word;   /* It ends with its word, and may be of another length next time. */
    unsigned merit; /* The higher, the likelier that it is a token; 0 if it is none. */
};

static inline bool is_text_byte(uint8_t byte) {
    return (byte >= ' ' && byte < 0x7f) || byte == '\r' || byte == '\n' || byte == '\t';
}

/* Whether it is all printable ASCII, tabs and line ends. */
bool is_text(struct bytes bytes);

/* The token in text that begins at `at` and has at most `most` bytes. */
struct token token_in_text(struct bytes reply, size_t at, size_t most);

/* These very bytes as a token, less a length in front of them. */
struct token token_in_binary(struct bytes reply, size_t at, size_t size);

/* Whether the word may be another one in the next run: a token, a count or a time. */
bool token_may_vary(struct bytes reply, size_t at, size_t size);

#endif
