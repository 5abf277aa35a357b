#include "sp_base/text_file.h"

#include "sp_base/alloc.h"
#include "sp_base/files.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum { BYTE_ORDER_MARK = 0xfeff, CTRL_Z = 0x1a };

struct reader {
    const uint8_t *at, *end;
    size_t width; /* Bytes in a code unit. */
    bool big_endian;
};

/* The caller has checked that a whole unit is left. */
static uint32_t take_unit(struct reader *reader) {
    uint32_t unit = 0;
    for (size_t i = 0; i < reader->width; i++)
        unit = unit << 8 | reader->at[reader->big_endian ? i : reader->width - 1 - i];
    reader->at += reader->width;
    return unit;
}

static bool has_unit(const struct reader *reader) {
    return (size_t)(reader->end - reader->at) >= reader->width;
}

/* A wide encoding fits if it starts with a mark, or with two ASCII characters. */
static bool fits(struct reader trial) {
    for (int i = 0; i < 2; i++) {
        uint32_t unit = has_unit(&trial) ? take_unit(&trial) : 0;
        if (i == 0 && unit == BYTE_ORDER_MARK)
            return true;
        if (unit == 0 || unit > 0x7f)
            return false;
    }
    return true;
}

static struct reader detect(const uint8_t *data, size_t size) {
    for (size_t width = 4; width > 1; width /= 2) {
        for (int big_endian = 0; big_endian < 2; big_endian++) {
            struct reader trial = {data, data + size, width, big_endian};
            if (fits(trial))
                return trial;
        }
    }
    return (struct reader){data, data + size, 1, false};
}

/* Returns false if the encoding is broken here. */
static bool take_character(struct reader *reader, uint32_t *character) {
    if (!has_unit(reader))
        return false;
    *character = take_unit(reader);
    if (reader->width == 2 && *character >> 10 == 0xd800 >> 10 && has_unit(reader)) {
        uint32_t low = take_unit(reader);
        *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
        return low >> 10 == 0xdc00 >> 10;
    }
    return *character <= 0x10ffff && *character >> 11 != 0xd800 >> 11;
}

static char *put_utf8(char *out, uint32_t character) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int tail = (character > 0x7f) + (character > 0x7ff) + (character > 0xffff);
    *out++ = (char)(leads[tail] | character >> 6 * tail);
    while (tail--)
        *out++ = (char)(0x80 | (character >> 6 * tail & 0x3f));
    return out;
}

char *text_decode(const uint8_t *data, size_t size, char **error) {
    struct reader reader = detect(data, size);
    char *text = xrealloc(NULL, size + size / 2 + 2, 1);
    char *out = text, *line_start = text;
    size_t line = 1;
    for (uint32_t previous = 0, character; reader.at < reader.end; previous = character) {
        bool sound = take_character(&reader, &character);
        if (!sound || character == 0) {
            *error = xformat("line %zu: %s; save the file as UTF-8 text", line,
                             sound ? "a NUL byte" : "broken UTF-16 or UTF-32");
            free(text);
            return NULL;
        }
        if ((character == '\n' && previous == '\r') ||
            (character == CTRL_Z && reader.at == reader.end))
            continue;
        if (character == '\n' || character == '\r') {
            *out++ = '\n';
            line_start = out;
            line++;
        } else if (reader.width == 1) {
            *out++ = (char)character;
        } else {
            out = put_utf8(out, character);
        }
        if (out - line_start == 3 && memcmp(line_start, "\xef\xbb\xbf", 3) == 0)
            out = line_start;
    }
    if (out != line_start)
        *out++ = '\n';
    *out = 0;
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
