/* escape.h: text of unknown origin, made safe for where it is going. The caller
 * frees each string that is returned. */
#ifndef SP_BASE_ESCAPE_H
#define SP_BASE_ESCAPE_H

#include <stdint.h>

/* Valid UTF-8, fit for JSON and for a terminal: any other byte, and any control
 * character but newline and tab, becomes '?'. */
char *escape_to_utf8(const char *text);

/* The same, with newlines and tabs as '?' too. */
char *escape_to_line(const char *text);

/* Valid UTF-8 that is fit for the content or a quoted attribute of XML or HTML. */
char *escape_for_xml(const char *text);

/* Any byte, as it would stand between the quotes of a C string. */
struct c_spelling {
    char text[sizeof "\\x00"];
};
struct c_spelling escape_for_c(uint8_t byte);

/* One word that a shell takes back unchanged. */
char *escape_for_shell(const char *text);

/* The path of a URI. */
char *escape_for_uri(const char *text);

/* Adds a word, so escaped, to a command that may be NULL at first. */
void append_shell_word(char **command, const char *word);

#endif
