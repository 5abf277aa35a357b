/* The input is a campaign's fuzzer_setup, out of a cache. */
#include "sp_engine/tool/setup_file.h"
#include "sp_base/text_file.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *error = NULL, *text = text_decode(data, size, &error);
    struct setup_file setup = setup_file_parse(text);
    assert(!setup.words.items[setup.words.count]);
    assert(strlen(setup_file_value(&setup, "AFL_PRELOAD")) <= 3 * size);
    setup_file_free(&setup);
    free(text);
    free(error);
    return 0;
}
