#include "sp_engine/session/tokens.h"

#include "sp_abi/session.h"
#include "sp_base/alloc.h"

#include <ctype.h>
#include <strings.h>

#define LONG_TOKEN 16
#define NAME_REACH 24
#define NAMED_MERIT 32

struct looks {
    size_t digits, capitals, small, vowels, hex;
    size_t changes; /* Between digits and letters, or from a small letter to a capital. */
};

bool is_text(struct bytes bytes) {
    for (size_t i = 0; i < bytes.size; i++)
        if (!is_text_byte(bytes.data[i]))
            return false;
    return true;
}

static struct looks look_at(const uint8_t *word, size_t size) {
    struct looks looks = {0};
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = word[i], last = word[i - !!i];
        looks.digits += !!isdigit(byte);
        looks.capitals += !!isupper(byte);
        looks.small += !!islower(byte);
        looks.hex += !!isxdigit(byte);
        looks.vowels += isalpha(byte) && strchr("aeiouy", tolower(byte));
        looks.changes += (isalnum(byte) && isalnum(last) && !isdigit(byte) != !isdigit(last)) ||
                         (isupper(byte) && islower(last));
    }
    return looks;
}

/* "SHA256", "utf-8" and "keepAlive" are words; "7731", "a3f9" and "xKqPzw" are not. */
static bool looks_made_up(const uint8_t *word, size_t size) {
    struct looks looks = look_at(word, size);
    if (looks.digits >= TOKEN_LEAST || (looks.hex == size && (looks.digits || size >= 8)))
        return true;
    if (looks.digits)
        return looks.changes >= 2;
    return size >= 6 && (3 * looks.changes >= size || 6 * looks.vowels < size);
}

/* Whether it is the value of something with a name such as "Session:" or "nonce=". */
static bool is_named(struct bytes reply, size_t at) {
    static const char *const names[] = {"token",     "session", "nonce",  "cookie",
                                        "challenge", "ticket",  "secret", "handle",
                                        "key",       "tag",     "id"};
    size_t end = at;
    while (end && at - end < NAME_REACH && reply.data[end - 1] &&
           strchr(" \t:=\"'<[(", reply.data[end - 1]))
        end--;
    for (size_t i = 0; i < ARRAY_LEN(names) && end < at; i++) {
        size_t length = strlen(names[i]);
        if (length <= end &&
            strncasecmp((const char *)reply.data + end - length, names[i], length) == 0)
            return true;
    }
    return false;
}

/* Besides words, base64 and what is built of it, such as a JSON web token. */
static bool is_code_byte(uint8_t byte) {
    return sp_is_word_byte(byte) || (byte && strchr("+/.%", byte));
}

static size_t span(struct bytes reply, size_t at, bool (*belongs)(uint8_t)) {
    size_t size = 0;
    while (at + size < reply.size && size <= TOKEN_LIMIT && belongs(reply.data[at + size]))
        size++;
    return size;
}

static bool is_code(const uint8_t *text, size_t size) {
    struct looks looks = look_at(text, size);
    return size >= LONG_TOKEN && looks.capitals && looks.small && 5 * looks.changes >= size;
}

struct token token_in_text(struct bytes reply, size_t at, size_t most) {
    struct token token = {.at = at};
    const uint8_t *text = reply.data + at;
    if (at && sp_is_word_byte(text[-1]))
        return token;
    most = MIN(most, TOKEN_LIMIT);
    size_t word = span(reply, at, sp_is_word_byte), code = span(reply, at, is_code_byte);
    /* Base64 may happen to have letters and digits alone, but its length stays the same. */
    bool is_padded = at + code < reply.size && text[code] == '=';
    token.is_word =
        !(code <= most && is_code(text, code) && (code > word || is_padded || code % 4 == 0));
    token.size = token.is_word ? word : code;
    if (token.size < TOKEN_LEAST || token.size > most)
        return token;
    if (!token.is_word || looks_made_up(text, word))
        token.merit = (unsigned)MIN(token.size, LONG_TOKEN);
    if (is_named(reply, at))
        token.merit += token.merit ? NAMED_MERIT : 1;
    return token;
}

struct token token_in_binary(struct bytes reply, size_t at, size_t size) {
    const uint8_t *data = reply.data + at;
    size_t prefix = size <= TOKEN_LEAST                                         ? 0
                    : data[0] == size - 1                                       ? 1
                    : size > TOKEN_LEAST + 1 && !data[0] && data[1] == size - 2 ? 2
                                                                                : 0;
    struct token token = {at + prefix, size - prefix, .is_binary = true};
    bool seen[UINT8_MAX + 1] = {[0] = true, [UINT8_MAX] = true};
    size_t distinct = 0, high = 0;
    for (size_t i = prefix; i < size; i++) {
        distinct += !seen[data[i]];
        high += !seen[data[i]] && data[i] >= 0x10;
        seen[data[i]] = true;
    }
    /* Headers, flags and lengths are mostly zeros and small numbers. */
    if (token.size >= TOKEN_LEAST && token.size <= TOKEN_LIMIT && distinct >= 3 && high >= 2)
        token.merit =
            (unsigned)MIN(high, LONG_TOKEN) * (unsigned)distinct / (unsigned)token.size + 1;
    return token;
}

bool token_may_vary(struct bytes reply, size_t at, size_t size) {
    struct looks looks = look_at(reply.data + at, size);
    bool is_status = size == 3 && looks.digits == 3 && (!at || reply.data[at - 1] == '\n');
    return !is_status && (looks.digits || token_in_text(reply, at, size).merit > 1);
}
