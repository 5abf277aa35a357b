#include "sp_base/fail.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Allocates nothing, so that it can report a lack of memory. */
static void say(const char *prefix, const char *format, va_list arguments) {
    char text[8192];
    vsnprintf(text, sizeof text, format, arguments);
    for (char *at = text; *at; at++)
        if (((unsigned char)*at < ' ' && *at != '\n') || *at == 0x7f)
            *at = '?';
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
