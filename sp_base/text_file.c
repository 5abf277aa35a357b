#include "sp_base/text_file.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define CTRL_Z 0x1a

/* The encoding that a byte-order mark declares, or NULL. iconv reads the order from the mark. */
static const char *declared_encoding(const uint8_t *data, size_t size) {
    if (size >= 4 && (!memcmp(data, "\xff\xfe\0\0", 4) || !memcmp(data, "\0\0\xfe\xff", 4)))
        return "UTF-32";
    if (size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2)))
        return "UTF-16";
    return NULL;
}

/* `whole` is false if the text is only what came before a broken character. */
static char *tidy_lines(const char *from, size_t size, bool whole, char **error) {
    char *text = xrealloc(NULL, size + 2, 1), *out = text, *line_start = text;
    size_t line = 1, i = 0;
    for (; i < size && from[i]; i++) {
        if ((from[i] == '\n' && i && from[i - 1] == '\r') || (from[i] == CTRL_Z && i + 1 == size))
            continue;
        if (from[i] == '\n' || from[i] == '\r') {
            *out++ = '\n';
            line_start = out;
            line++;
        } else {
            *out++ = from[i];
        }
        if (out - line_start == 3 && memcmp(line_start, UTF8_MARK, 3) == 0)
            out = line_start;
    }
    if (i < size || !whole) {
        *error = xformat("line %zu: %s; save the file as UTF-8 text", line,
                         i < size ? "a NUL byte, as in UTF-16 that lacks its byte-order mark"
                                  : "broken UTF-16 or UTF-32");
        free(text);
        return NULL;
    }
    if (out != line_start)
        *out++ = '\n';
    *out = 0;
    return text;
}

char *text_decode(const uint8_t *data, size_t size, char **error) {
    const char *encoding = declared_encoding(data, size);
    if (!encoding)
        return tidy_lines((const char *)data, size, true, error);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        *error = xformat("it is %s, for which this system's iconv has no module; save the file as "
                         "UTF-8 text, or install glibc's gconv modules",
                         encoding);
        return NULL;
    }
    size_t room = 2 * size;
    char *utf8 = xrealloc(NULL, room, 1), *in = (char *)data, *out = utf8;
    bool whole = iconv(converter, &in, &size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    char *text = tidy_lines(utf8, (size_t)(out - utf8), whole, error);
    free(utf8);
    return text;
}

char *text_file_read(const char *path, size_t limit, char **error) {
    if (strcmp(path, "/dev/null") == 0)
        return xstrdup("");
    size_t size;
    uint8_t *data = file_read(path, limit, &size, NULL);
    if (!data) {
        if (errno == EFBIG)
            *error = xformat("it is larger than the limit of %zu bytes", limit);
        else
            *error = xstrdup(errno == EINVAL ? "it is not a regular file" : strerror(errno));
        return NULL;
    }
    char *text = text_decode(data, size, error);
    free(data);
    return text;
}

char *text_next_line(char **cursor) {
    return *cursor && **cursor ? strsep(cursor, "\n") : NULL;
}
