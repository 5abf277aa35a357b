/* text_file.h: text as people save it, turned into one plain form. */
#ifndef SP_BASE_TEXT_FILE_H
#define SP_BASE_TEXT_FILE_H

#include <stddef.h>
#include <stdint.h>

/* Returns the text with every line, the last too, ended by '\n', followed by a
 * NUL, for the caller to free. CRLF and CR end lines as well. Byte-order marks
 * at the start of a line (files get joined with cat) and a final Ctrl-Z are
 * dropped. UTF-16 and UTF-32 that begin with their mark become UTF-8. All other
 * bytes are kept as they are.
 *
 * What is not text gives NULL, with `*error` set to the line, the cause and the
 * cure, for the caller to free. */
char *text_decode(const uint8_t *data, size_t size, char **error);

/* The same for a regular file of at most `limit` bytes, or for /dev/null.
 * `*error` does not name the file. */
char *text_file_read(const char *path, size_t limit, char **error);

/* Cuts the next line, without its '\n', out of decoded text and moves `*cursor`
 * past it. Returns NULL at the end. */
char *text_next_line(char **cursor);

#endif
