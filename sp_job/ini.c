#include "sp_job/ini.h"

#include "sp_base/text_file.h"

#include <ctype.h>
#include <string.h>

static char *trim(char *text) {
    text += strspn(text, " \t");
    for (char *end = text + strlen(text); end > text && isblank((unsigned char)end[-1]);)
        *--end = 0;
    return text;
}

static char *lower(char *text) {
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return text;
}

/* configparser would keep a comment after a value, but nobody means that. */
static char *without_comment(char *line) {
    for (char *at = line; *at; at++)
        if ((*at == '#' || *at == ';') && (at == line || isblank((unsigned char)at[-1]))) {
            *at = 0;
            break;
        }
    return line;
}

static char *unquoted(char *value) {
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = 0;
    return value + 1;
}

const char *ini_parse(char *text, ini_visitor *visit, void *context, size_t *line) {
    const char *section = NULL, *fault = NULL;
    *line = 0;
    for (char *rest; !fault && (rest = text_next_line(&text));) {
        ++*line;
        rest = trim(without_comment(rest));
        char *mark = strpbrk(rest, *rest == '[' ? "]" : "=:");
        if (!*rest)
            continue;
        if (!mark)
            return "it is neither [section] nor key = value";
        *mark = 0;
        if (*rest == '[')
            section = lower(trim(rest + 1));
        else if (!section)
            return "a section such as [libfuzzer] must come first";
        else
            fault = visit(context, section, lower(trim(rest)), unquoted(trim(mark + 1)));
    }
    return fault;
}
