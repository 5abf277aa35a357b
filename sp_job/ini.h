/* ini.h: the INI files that Python's configparser reads, as OSS-Fuzz's NAME.options is. Pure. */
#ifndef SP_JOB_INI_H
#define SP_JOB_INI_H

#include <stddef.h>

/* Hears of one key. Returns NULL, or a static text that says what is wrong. */
typedef const char *ini_visitor(void *context, const char *section, const char *key,
                                const char *value);

/* Cuts up text from text_decode(). Sections and keys come in lower case. Returns NULL, or the cause
 * of a fault in line `*line`. */
const char *ini_parse(char *text, ini_visitor *visit, void *context, size_t *line);

#endif
