/* settings.h: the environment variables that change how code is compiled. */
#ifndef LLVM_MODE_WRAPPER_SETTINGS_H
#define LLVM_MODE_WRAPPER_SETTINGS_H

#include "llvm_mode/wrapper/words.h"

#include <stdio.h>

/* Adds the flags that the variables stand for; refuses those that exclude each
 * other. Returns whether a sanitizer is among them. */
bool settings_add_flags(struct words *command);

/* Deals with AFL++'s choices of instrumentation, which change nothing here. */
void settings_accept_variants(void);

void settings_print_help(FILE *out);

#endif
