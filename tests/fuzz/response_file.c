/* Words survive being written to a response file, and any of them can be parsed
 * as a compiler's command line. */
#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/response.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void check_round_trip(const struct words *words) {
    struct words again = {0};
    char *text = response_join(words->items);
    response_split(text, &again);
    if (again.count != words->count)
        abort();
    for (size_t i = 0; i < again.count; i++)
        if (strcmp(again.items[i], words->items[i]) != 0)
            abort();
    free(text);
    words_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    struct words words = {0};
    response_split(text, &words);
    if (words.count)
        check_round_trip(&words);
    struct request request;
    request_parse(&words, false, &request);
    request_free(&request);
    words_free(&words);
    free(text);
    return 0;
}
