#include "sp_engine/options/aflnet.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_engine/exec/endpoint.h"

#include <string.h>

/* Its flags that take a value, and those that mean the same here. */
#define WITH_VALUE "iofmtTBSMxNDWwePqscl"
#define SHARED "iomtTSMxC"

char *aflnet_advice(char *const *argv) {
    struct sp_endpoint endpoint = {0};
    char *kept = NULL, *advice = NULL;
    char *const *word = argv + 1;
    for (; *word && (*word)[0] == '-' && (*word)[1] && (*word)[1] != '-'; word++) {
        char letter = (*word)[1];
        bool is_shared = strchr(SHARED, letter);
        if (is_shared)
            append_shell_word(&kept, *word);
        const char *value = *word + 2;
        if (!*value && strchr(WITH_VALUE, letter) && word[1] && word[1][0] != '-') {
            value = *++word;
            if (is_shared)
                append_shell_word(&kept, value);
        }
        if (letter == 'N' && strstr(value, "://"))
            endpoint_parse(value, &endpoint);
    }
    append_shell_word(&kept, "--");
    for (word += *word && strcmp(*word, "--") == 0; *word; word++)
        append_shell_word(&kept, *word);
    if (endpoint.transport) {
        char *command = NULL, *name = endpoint_text(&endpoint);
        append_shell_word(&command, argv[0]);
        append_shell_word(&command, "--net");
        append_shell_word(&command, name);
        advice = xformat("-N with an address is AFLNet's flag. Here no protocol, delay or clean-up "
                         "script is needed,\n    and its seeds work as they are. Build the server "
                         "with afl-sp-cc, and run:\n    %s %s",
                         command, kept);
        free(name);
        free(command);
    }
    free(kept);
    return advice;
}
