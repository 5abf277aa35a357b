/* dictionary.h: reads the dictionaries given with -x. */
#ifndef SP_ENGINE_CORPUS_DICTIONARY_H
#define SP_ENGINE_CORPUS_DICTIONARY_H

#include "sp_mutate/tokens.h"

#define DICTIONARY_SIZE_LIMIT (16 << 20)
#define DICTIONARY_TOKEN_LIMIT 65536 /* For the set that all of them go into. */

/* Adds the tokens of a file, or of a folder with one token in each file. The path
 * may end in "@level". What cannot be read ends the program through die(); an
 * entry that cannot be used is left out, with a note that gives its line. */
void dictionary_load(const char *path_with_level, struct tokens *into);

/* Hears of each line that was not taken as written. `cause` is static. */
typedef void dictionary_complaint(void *context, size_t line, const char *cause);

/* Adds the entries, up to `level`, of text from text_decode(), which it cuts up. */
void dictionary_parse(char *text, unsigned long level, struct tokens *into,
                      dictionary_complaint *complain, void *context);

#endif
