/* words.h: a growing command line, and the little else that all of the wrapper
 * uses. The wrapper ends in exec, so it frees only what its parsers allocate. */
#ifndef LLVM_MODE_WRAPPER_WORDS_H
#define LLVM_MODE_WRAPPER_WORDS_H

#include <stdbool.h>
#include <stddef.h>

/* Owns its strings. Once anything is added, `items` ends with NULL. */
struct words {
    char **items;
    size_t count, capacity;
};

void words_take(struct words *words, char *allocated);
void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, const char *const *list); /* Up to a NULL. */
#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
void words_append(struct words *words, const struct words *more);
void words_free(struct words *words);

/* Whether `word` is one of the space-separated `choices`. */
bool is_one_of(const char *word, const char *choices);

/* What follows `prefix` in `word`, or NULL if it does not begin so. */
const char *after(const char *word, const char *prefix);

/* An environment variable; as in AFL++, an empty one counts as unset. */
const char *setting(const char *name);

/* Returns a path at which the compiler, and its children, can read the data. It
 * names no file on disk, so that nothing is left to remove. */
char *share_bytes(const void *data, size_t size);
char *share_text(const char *text);

/* Adds the flags that make clang read the file at `path` when it includes `name`. */
void add_virtual_file(struct words *flags, const char *name, const char *path);

/* Runs a command, up to a NULL; returns its stdout, or NULL if it fails. Its stderr is dropped. */
char *program_output(char *const *command);

/* Gives cause and cure on stderr, since stdout may be the compiler's output,
 * and exits with 1. */
_Noreturn void refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
