/* Each line is a word of a harness's command line. */
#include "sp_abi/libfuzzer_flags.h"
#include "sp_base/alloc.h"

#include <assert.h>
#include <string.h>

#define WORD_LIMIT 32

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = must(strndup((const char *)data, size)), *words[WORD_LIMIT];
    int count = 0;
    for (char *rest = text; rest && count < WORD_LIMIT;)
        words[count++] = strsep(&rest, "\n");
    struct sp_command_line line;
    if (sp_command_line_read(&line, count, words)) {
        assert(line.path_count <= (size_t)count && !line.paths[line.path_count]);
        for (char **word = line.unknown; *word; word++)
            assert(**word == '-');
        sp_command_line_free(&line);
    }
    free(text);
    return 0;
}
