#include "sp_mutate/syntax.h"

#include "sp_mutate/text.h"

#define SAMPLES 32
#define TOKEN_LIMIT 128
#define STRING_LIMIT 256
#define GROUP_SEARCH_LIMIT 128

bool syntax_is_text(struct bytes input) {
    size_t samples = lesser(input.size, SAMPLES), readable = 0;
    for (size_t i = 0; i < samples; i++) {
        uint8_t byte = input.data[i * input.size / samples];
        readable += (byte >= ' ' && byte < 0x7f) || text_is_space(byte);
    }
    return samples > 1 && 4 * readable >= 3 * samples;
}

static inline struct span run_around(struct bytes text, uint32_t offset, bool (*belongs)(uint8_t)) {
    struct span token = {offset, offset + 1};
    while (token.begin && offset - token.begin < TOKEN_LIMIT && belongs(text.data[token.begin - 1]))
        token.begin--;
    while (token.end < text.size && token.end - offset < TOKEN_LIMIT &&
           belongs(text.data[token.end]))
        token.end++;
    return token;
}

struct span syntax_token(struct bytes text, uint32_t offset) {
    if (text_is_name(text.data[offset]))
        return run_around(text, offset, text_is_name);
    if (text_is_space(text.data[offset]))
        return run_around(text, offset, text_is_space);
    return (struct span){offset, offset + 1};
}

static uint8_t byte_at(struct bytes text, size_t offset) {
    return offset < text.size ? text.data[offset] : 0;
}

/* The same mark opens and closes, so a string is known by having no name hard against it. Returns
 * 0 if there is none. */
static uint32_t string_end(struct bytes text, uint32_t offset) {
    uint8_t quote = text.data[offset];
    if ((quote != '"' && quote != '\'') || text_is_name(byte_at(text, (size_t)offset - 1)))
        return 0;
    for (uint32_t at = offset + 1; at < text.size && at - offset < STRING_LIMIT; at++) {
        if (text.data[at] == quote)
            return text_is_name(byte_at(text, at + 1)) ? 0 : at + 1;
        at += text.data[at] == '\\';
    }
    return 0;
}

static int bracket_step(uint8_t byte) {
    return (byte == '(' || byte == '[' || byte == '{') -
           (byte == ')' || byte == ']' || byte == '}');
}

static uint32_t bracket_end(struct bytes text, uint32_t offset) {
    int depth = 0;
    for (uint32_t at = offset; at < lesser(text.size, offset + SYNTAX_PIECE_LIMIT); at++) {
        uint32_t string = string_end(text, at);
        if (string)
            at = string - 1;
        else if ((depth += bracket_step(text.data[at])) == 0)
            return at + 1;
    }
    return 0;
}

static uint32_t element_end(struct bytes text, uint32_t offset) {
    int depth = 0;
    bool in_tag = false;
    for (uint32_t at = offset; at < lesser(text.size, offset + SYNTAX_PIECE_LIMIT); at++) {
        uint8_t next = byte_at(text, at + 1);
        if (text.data[at] == '<' && (next == '/' || text_is_letter(next))) {
            depth += next == '/' ? -1 : 1;
            in_tag = true;
        } else if (text.data[at] == '>' && in_tag) {
            depth -= text.data[at - 1] == '/';
            in_tag = false;
            if (depth <= 0)
                return at + 1;
        }
    }
    return 0;
}

/* Returns 0 if no group begins there. A declaration such as <!x> holds no other. */
static uint32_t group_end(struct bytes text, uint32_t offset) {
    uint8_t byte = text.data[offset], next = byte_at(text, offset + 1);
    uint32_t end = 0;
    if (byte == '<' && (next == '!' || next == '?')) {
        const uint8_t *close =
            memchr(text.data + offset, '>', lesser(text.size - offset, STRING_LIMIT));
        end = close ? close + 1 - text.data : 0;
    } else if (byte == '<') {
        end = text_is_letter(next) ? element_end(text, offset) : 0;
    } else {
        end = bracket_step(byte) > 0 ? bracket_end(text, offset) : string_end(text, offset);
    }
    return end - offset <= SYNTAX_PIECE_LIMIT ? end : 0;
}

uint32_t syntax_piece_end(struct bytes text, uint32_t offset) {
    if (offset >= text.size || bracket_step(text.data[offset]) < 0 ||
        (text.data[offset] == '<' && byte_at(text, offset + 1) == '/'))
        return offset;
    uint32_t end = group_end(text, offset);
    return end ? end : syntax_token(text, offset).end;
}

struct span syntax_next_group(struct bytes text, uint32_t offset) {
    for (uint32_t at = offset; at < lesser(text.size, offset + GROUP_SEARCH_LIMIT); at++) {
        uint32_t end = text_is_name(text.data[at]) ? 0 : group_end(text, at);
        if (end)
            return (struct span){at, end};
    }
    return (struct span){offset, offset};
}
