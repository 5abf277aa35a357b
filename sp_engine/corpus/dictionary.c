#include "sp_engine/corpus/dictionary.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/files.h"
#include "sp_base/text_file.h"
#include "sp_mutate/text.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#define NOTE_LIMIT 5 /* For each dictionary. */
#define DIGITS "0123456789"
#define BLANKS " \t\v\f"
#define NO_BREAK_SPACE "\xc2\xa0"

static const char too_long[] = "skipped, as a token may have 128 bytes at most; shorten it";
static const char no_room[] = "skipped, as there is no room for more tokens; use fewer";
_Static_assert(TOKEN_SIZE_LIMIT == 128, "the message above gives the limit");

struct entry {
    unsigned long level;
    uint8_t value[TOKEN_SIZE_LIMIT];
    size_t size;
    const char *remark; /* About an entry that is used all the same. */
};

static char *skip_blanks(char *text) {
    for (;; text += 2) {
        text += strspn(text, BLANKS);
        if (strncmp(text, NO_BREAK_SPACE, 2) != 0)
            return text;
    }
}

/* *text is just after a backslash, and is moved past the escape. Returns the byte,
 * or -1 if the escape is broken. */
static int unescape(const char **text, const char *end, struct entry *entry) {
    if (*text == end)
        return -1;
    char octal[4] = {0};
    size_t digits = MIN(strspn(*text, "01234567"), sizeof octal - 1);
    long value = strtol(memcpy(octal, *text, digits), NULL, 8);
    if (digits && value <= UINT8_MAX) {
        *text += digits;
        return (int)value;
    }
    char letter = *(*text)++;
    if (letter == 'x') {
        if (end - *text < 2 || !isxdigit((uint8_t)(*text)[0]) || !isxdigit((uint8_t)(*text)[1]))
            return -1;
        char hex[3] = {(*text)[0], (*text)[1], 0};
        *text += 2;
        return (int)strtol(hex, NULL, 16);
    }
    static const char letters[] = "abfnrtv\\\"'?", meanings[] = "\a\b\f\n\r\t\v\\\"'?";
    const char *known = strchr(letters, letter);
    if (known)
        return meanings[known - letters];
    entry->remark = "an unknown escape lost its backslash; write \\\\ for one, or \\xHH for a byte";
    return (uint8_t)letter;
}

/* The parse_ functions return NULL, or why the line is of no use. */
static const char *parse_value(const char *text, const char *end, struct entry *entry) {
    while (text < end) {
        int byte = (uint8_t)*text++;
        if (byte == '\\' && (byte = unescape(&text, end, entry)) < 0)
            return "skipped, as an escape is cut short; write \\\\, \\\" or \\x and two hex digits";
        if (entry->size == TOKEN_SIZE_LIMIT)
            return too_long;
        entry->value[entry->size++] = (uint8_t)byte;
    }
    return entry->size ? NULL : "skipped, as the token is empty";
}

/* AFL and libFuzzer end the token at a quote that ends the line, whatever quotes lie between.
 * Only on other lines is there a comment to look for. Returns NULL if there is neither. */
static char *closing_quote(char *opening) {
    char *last = strrchr(opening, '"');
    if (last != opening && !*skip_blanks(last + 1))
        return last;
    for (char *at = opening + 1; at <= last; at += *at == '\\' ? 2 : 1)
        if (*at == '"' && *skip_blanks(at + 1) == '#')
            return at;
    return NULL;
}

static const char *parse_entry(char *text, struct entry *entry) {
    char *opening = strchr(text, '"');
    const char *level = memchr(text, '@', strcspn(text, "\""));
    if (level && text_is_digit((uint8_t)level[1]))
        entry->level = strtoul(level + 1, NULL, 10);
    if (!opening)
        return "skipped, as it is not of the form name=\"token\" or \"token\", in plain quotes";
    const char *closing = closing_quote(opening);
    if (closing)
        return parse_value(opening + 1, closing, entry);
    return strchr(opening + 1, '"')
               ? "skipped, as text follows the closing quote; begin a comment with #"
               : "skipped, as the closing quote is missing";
}

static const char *add_token(struct tokens *into, struct bytes token) {
    return !tokens_add(into, token) && tokens_full(into) ? no_room : NULL;
}

void dictionary_parse(char *text, unsigned long level, struct tokens *into,
                      dictionary_complaint *complain, void *context) {
    char *line;
    for (size_t number = 1; (line = text_next_line(&text)); number++) {
        line = skip_blanks(line);
        if (!*line || *line == '#')
            continue;
        struct entry entry = {0};
        const char *cause = parse_entry(line, &entry);
        if (entry.level > level)
            continue;
        if (!cause)
            cause = add_token(into, (struct bytes){entry.value, entry.size});
        if (cause || entry.remark)
            complain(context, number, cause ? cause : entry.remark);
    }
}

struct source {
    const char *path;
    size_t complaints;
};

static void note_line(void *context, size_t line, const char *cause) {
    struct source *source = context;
    if (source->complaints++ < NOTE_LIMIT)
        note("Dictionary '%s', line %zu: %s.", source->path, line, cause);
}

static void load_file(struct source *source, unsigned long level, struct tokens *into) {
    char *error = NULL;
    char *text = text_file_read(source->path, DICTIONARY_SIZE_LIMIT, &error);
    if (!text)
        die("Cannot use the dictionary '%s': %s.\n"
            "  Give -x a text file of name=\"token\" lines, or a folder with a token in each file.",
            source->path, error);
    dictionary_parse(text, level, into, note_line, source);
    free(text);
}

static void load_folder(struct source *source, struct tokens *into) {
    struct names paths;
    if (!dir_walk(source->path, &paths))
        die("Cannot list the dictionary folder '%s': %s.\n  Check its permissions.", source->path,
            strerror(errno));
    for (size_t i = 0; i < paths.count; i++) {
        size_t size;
        uint8_t *token = file_read(paths.items[i], TOKEN_SIZE_LIMIT, &size, NULL);
        if (!token && errno != EFBIG)
            die("Cannot read the dictionary token '%s': %s.\n  Check its permissions, or remove "
                "it.",
                paths.items[i], strerror(errno));
        const char *cause = token ? add_token(into, (struct bytes){token, size}) : too_long;
        if (cause && source->complaints++ < NOTE_LIMIT)
            note("Dictionary token '%s': %s.", paths.items[i], cause);
        free(token);
    }
    names_free(&paths);
}

/* Cuts "@level" off the path, unless that is part of a name that exists. */
static unsigned long take_level(char *path) {
    struct stat status;
    char *at = strrchr(path, '@');
    if (!at || !at[1] || at[1 + strspn(at + 1, DIGITS)] || stat(path, &status) == 0)
        return 0;
    *at = '\0';
    return strtoul(at + 1, NULL, 10);
}

void dictionary_load(const char *path_with_level, struct tokens *into) {
    char *path = xstrdup(path_with_level);
    unsigned long level = take_level(path);
    struct source source = {path, 0};
    size_t known = tokens_count(into);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        load_folder(&source, into);
    else
        load_file(&source, level, into);
    if (source.complaints > NOTE_LIMIT)
        note("Dictionary '%s': %zu more entries have problems.", path,
             source.complaints - NOTE_LIMIT);
    note("Loaded %zu new tokens from '%s'.", tokens_count(into) - known, path);
    free(path);
}
