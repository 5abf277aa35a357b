/* response.h: response files (@file), read and written as clang reads them. */
#ifndef LLVM_MODE_WRAPPER_RESPONSE_H
#define LLVM_MODE_WRAPPER_RESPONSE_H

#include "llvm_mode/wrapper/words.h"

/* Adds the words of `text`. White space parts them, either kind of quote
 * groups them, and a backslash takes the next character as it is. */
void response_split(const char *text, struct words *words);

/* The inverse, for words that are not empty. The caller frees the text. */
char *response_join(char *const *words);

/* Adds `arguments`, up to a NULL, with each @file replaced by its words. One
 * that names no regular file is left for the compiler to judge. */
void response_expand(char *const *arguments, struct words *words);

#endif
