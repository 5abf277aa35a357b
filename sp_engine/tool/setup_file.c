#include "sp_engine/tool/setup_file.h"

#include "sp_base/alloc.h"
#include "sp_base/text_file.h"

#include <string.h>

#define QUOTED_NEWLINE "$'\\n'"

static void append(struct names *list, size_t *capacity, const char *text) {
    list->items = grow(list->items, capacity, list->count + 2, sizeof *list->items);
    list->items[list->count++] = xstrdup(text);
    list->items[list->count] = NULL;
}

/* Unquotes the text in place, up to `separator`. Returns what follows, or NULL if a quote is left
 * open. wordexp() would do this, but it also expands variables and searches the disk. */
static char *unquote(char *text, char separator) {
    char *out = text, quote = 0;
    for (; *text && (quote || *text != separator); text++) {
        if (quote ? *text == quote : *text == '\'' || *text == '"') {
            quote = (char)(quote ? 0 : *text);
        } else if (!quote && strncmp(text, QUOTED_NEWLINE, strlen(QUOTED_NEWLINE)) == 0) {
            text += strlen(QUOTED_NEWLINE) - 1;
            *out++ = '\n';
        } else {
            text += !quote && *text == '\\' && text[1];
            *out++ = *text;
        }
    }
    char *rest = text + (*text != 0);
    *out = 0;
    return quote ? NULL : rest;
}

static struct names split_words(char *line) {
    struct names words = {0};
    size_t capacity = 0;
    while (line && *line) {
        char *word = line;
        line = unquote(word, ' ');
        append(&words, &capacity, word);
    }
    if (line)
        return words;
    names_free(&words);
    return (struct names){0};
}

struct setup_file setup_file_parse(char *text) {
    struct setup_file setup = {0};
    size_t capacity = 0;
    char *line;
    while ((line = text_next_line(&text)) && strcmp(line, "# command line:") != 0)
        if (*line != '#' && unquote(line, 0) && strchr(line, '='))
            append(&setup.environment, &capacity, line);
    setup.words = split_words(text_next_line(&text));
    if (!setup.words.items)
        setup.words.items = xcalloc(1, sizeof(char *));
    if (!setup.environment.items)
        setup.environment.items = xcalloc(1, sizeof(char *));
    return setup;
}

void setup_file_free(struct setup_file *setup) {
    names_free(&setup->words);
    names_free(&setup->environment);
}

const char *setup_file_value(const struct setup_file *setup, const char *name) {
    size_t length = strlen(name);
    for (char *const *variable = setup->environment.items; *variable; variable++)
        if (strncmp(*variable, name, length) == 0 && (*variable)[length] == '=')
            return *variable + length + 1;
    return "";
}
