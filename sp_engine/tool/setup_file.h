/* setup_file.h: reads fuzzer_setup, in which afl-sp and AFL++ record how an instance was
 * started. Pure: the text is untrusted, and nothing in it is expanded or run. */
#ifndef SP_ENGINE_TOOL_SETUP_FILE_H
#define SP_ENGINE_TOOL_SETUP_FILE_H

#include "sp_base/files.h"

#define SETUP_FILE_NAME "fuzzer_setup"

/* Each list is followed by a NULL, as argv and environ are. */
struct setup_file {
    struct names words;       /* Of afl-fuzz's command line; none if that is missing or cut off. */
    struct names environment; /* NAME=VALUE */
};

/* Takes text from text_decode(), which it cuts up. */
struct setup_file setup_file_parse(char *text);
void setup_file_free(struct setup_file *setup);

/* Returns "" if the variable was not set. */
const char *setup_file_value(const struct setup_file *setup, const char *name);

#endif
