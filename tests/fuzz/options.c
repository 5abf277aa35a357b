/* Each line is a word of afl-fuzz's command line, and also one of its environment. */
#include "sp_engine/options/options.h"
#include "sp_base/alloc.h"

#include <string.h>

#define WORD_LIMIT 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = must(strndup((const char *)data, size)), *rest = text;
    char *words[WORD_LIMIT + 1] = {"afl-fuzz"};
    int count = 1;
    while (rest && count < WORD_LIMIT)
        words[count++] = strsep(&rest, "\n");
    struct options options;
    struct options_reading result = options_read(&options, count, words, words);
    if (!result.error && result.request == OPTIONS_FUZZ &&
        (!options.target.argv[0] || options.mutation.min_size > options.mutation.max_size))
        abort();
    options_free(&options);
    names_free(&result.notes);
    free(result.error);
    free(text);
    return 0;
}
