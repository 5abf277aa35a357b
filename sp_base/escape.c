#include "sp_base/escape.h"

#include "sp_base/alloc.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* The length of the character at `text`, or 0 if XML or a terminal would not take it. */
static size_t character_length(const unsigned char *text) {
    if (*text < 0x80)
        return (*text >= ' ' && *text != 0x7f) || *text == '\n' || *text == '\t';
    size_t length = *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf8 ? 4 : 0;
    uint32_t code = *text & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    bool banned = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !banned ? length : 0;
}

char *escape_to_utf8(const char *text) {
    char *copy = xstrdup(text);
    for (char *at = copy; *at;) {
        size_t length = character_length((const unsigned char *)at);
        if (!length)
            *at = '?';
        at += MAX(length, 1);
    }
    return copy;
}

char *escape_to_line(const char *text) {
    char *line = escape_to_utf8(text);
    for (char *at = line; (at = strpbrk(at, "\n\t"));)
        *at = '?';
    return line;
}

/* No byte takes more than this to spell. */
static char *room_for(const char *text) {
    return xcalloc(strlen(text) + 1, sizeof "&#39;");
}

char *escape_for_xml(const char *text) {
    char *clean = escape_to_utf8(text), *result = room_for(clean), *end = result;
    for (const char *at = clean; *at; at++)
        if (strchr("<>&\"'", *at))
            end += sprintf(end, "&#%d;", *at);
        else
            *end++ = *at;
    free(clean);
    return result;
}

struct c_spelling escape_for_c(uint8_t byte) {
    static const char named[] = "\n\r\t\"\\", letters[] = "nrt\"\\";
    const char *name = memchr(named, byte, sizeof named - 1);
    struct c_spelling spelling;
    if (name)
        sprintf(spelling.text, "\\%c", letters[name - named]);
    else
        sprintf(spelling.text, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    return spelling;
}

char *escape_for_shell(const char *text) {
    if (*text && !text[strspn(text, ALPHANUMERIC "_-+./:,@%")])
        return xstrdup(text);
    char *result = room_for(text), *end = stpcpy(result, "'");
    for (; *text; text++)
        if (*text == '\'')
            end = stpcpy(end, "'\\''");
        else
            *end++ = *text;
    *end = '\'';
    return result;
}

char *escape_for_uri(const char *text) {
    char *result = room_for(text), *end = result;
    for (; *text; text++)
        if (strchr(ALPHANUMERIC "-._~/", *text))
            *end++ = *text;
        else
            end += sprintf(end, "%%%02X", (unsigned char)*text);
    return result;
}

void append_shell_word(char **command, const char *word) {
    char *quoted = escape_for_shell(word);
    append_text(command, " ", quoted);
    free(quoted);
}
