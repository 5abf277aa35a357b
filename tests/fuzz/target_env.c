/* The input is the value of AFL_TARGET_ENV. */
#include "sp_base/alloc.h"
#include "sp_engine/exec/environment.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = must(strndup((const char *)data, size));
    struct names variables = {0};
    environment_parse(text, &variables);
    for (size_t i = 0; i < variables.count; i++)
        assert(strchr(variables.items[i], '=') > variables.items[i]);
    names_free(&variables);
    free(text);
    return 0;
}
