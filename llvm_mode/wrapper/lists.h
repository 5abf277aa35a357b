/* lists.h: AFL++'s allow and deny lists. The wrapper reads them, since it can
 * report mistakes well, and hands the plugin a clean copy. */
#ifndef LLVM_MODE_WRAPPER_LISTS_H
#define LLVM_MODE_WRAPPER_LISTS_H

#include "llvm_mode/wrapper/request.h"

enum { LIST_SIZE_LIMIT = 16 << 20 };

/* Whether the variable is one of those that name a list. */
bool lists_know(const char *variable);

/* Turns decoded text (see text_file.h), which it overwrites, into lines of the
 * forms src:PATTERN and fun:PATTERN. On a mistake returns NULL with `*error`
 * set to "line N: cause". The caller frees whichever it gets. */
char *list_clean(char *text, char **error);

/* Passes the list that the environment names, if any, on to the plugin; and those
 * of -fsanitize-coverage-allowlist and -ignorelist, which are in clang's format. */
void lists_export(const struct request *request);

#endif
