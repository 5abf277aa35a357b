#include "sp_base/fail.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void make_loggable(char *text) {
    bool starts_line = true;
    for (char *at = text; *at; at++) {
        if (((unsigned char)*at < ' ' && *at != '\n') || *at == 0x7f)
            *at = '?';
        bool is_pair = at[0] == at[1];
        if (is_pair && *at == '#' && at[2 + strspn(at + 2, "abcdefghijklmnopqrstuvwxyz")] == '[')
            at[1] = '?';
        if (is_pair && *at == ':' && starts_line)
            at[1] = '?';
        starts_line = *at == '\n' || (starts_line && *at == ' ');
    }
}

void print_loggable(char *text) {
    make_loggable(text);
    puts(text);
    free(text);
}

/* Allocates nothing, so that it can report a lack of memory. */
static void say(const char *prefix, const char *format, va_list arguments) {
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    make_loggable(text);
    if (printf("%s%s\n", prefix, text) < 0 || fflush(stdout) != 0)
        fprintf(stderr, "%s%s\n", prefix, text);
}

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("\n[-] PROGRAM ABORT : ", format, arguments);
    va_end(arguments);
    exit(1);
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("[!] ", format, arguments);
    va_end(arguments);
}
