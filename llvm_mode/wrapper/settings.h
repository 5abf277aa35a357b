/* settings.h: the environment variables that change how code is compiled. */
#ifndef LLVM_MODE_WRAPPER_SETTINGS_H
#define LLVM_MODE_WRAPPER_SETTINGS_H

#include "llvm_mode/wrapper/words.h"

#include <stdio.h>

/* Adds the flags that the variables stand for; refuses those that exclude each
 * other. Returns whether a sanitizer is among them. */
bool settings_add_flags(struct words *command);

bool settings_know(const char *variable);

void settings_print_help(FILE *out);

#endif
