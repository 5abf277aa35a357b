/* Any bytes, decoded and parsed as a dictionary. */
#include "sp_engine/corpus/dictionary.h"
#include "sp_base/text_file.h"

#include <stdlib.h>

static void check_complaint(void *context, size_t line, const char *cause) {
    if (line == 0 || line > *(size_t *)context || !*cause)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *error = NULL;
    char *text = text_decode(data, size, &error);
    struct tokens *tokens = tokens_new(4);
    if (text && tokens)
        dictionary_parse(text, 1, tokens, check_complaint, &size);
    tokens_free(tokens);
    free(text);
    free(error);
    return 0;
}
