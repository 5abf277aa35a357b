/* fail.h: messages for the user. Control characters in them, other than the
 * newline, are shown as '?', since most quote a path or the target's text; see make_loggable(). */
#ifndef SP_BASE_FAIL_H
#define SP_BASE_FAIL_H

/* Gives the cause and the cure, then exits with 1. The prefix and the use of
 * stdout are AFL's, because scripts match them. */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One line on stdout about something that does not stop the run. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Puts '?' in place of control characters other than the newline, and into whatever a CI runner
 * would take for a command: "##[" and "##word[" anywhere, and "::" at the start of a line. */
void make_loggable(char *text);

/* Prints the allocated text, made loggable, as a line on stdout. Frees it. */
void print_loggable(char *text);

#endif
