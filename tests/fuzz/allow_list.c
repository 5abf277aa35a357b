/* A list is either refused with a cause, or comes out as src: and fun: lines. */
#include "llvm_mode/wrapper/lists.h"
#include "sp_base/text_file.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *error = NULL;
    char *text = text_decode(data, size, &error);
    char *clean = text ? list_clean(text, &error) : NULL;
    if (!clean == !error)
        abort();
    for (char *cursor = clean, *line; (line = text_next_line(&cursor));)
        if (strncmp(line, "src:", 4) != 0 && strncmp(line, "fun:", 4) != 0)
            abort();
    free(clean);
    free(text);
    free(error);
    return 0;
}
