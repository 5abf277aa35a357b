/* request.h: one command of libFuzzer's, and what its parts share. */
#ifndef SP_JOB_LIBFUZZER_REQUEST_H
#define SP_JOB_LIBFUZZER_REQUEST_H

#include "sp_abi/libfuzzer_output.h"
#include "sp_engine/options/options.h"

struct request {
    struct sp_command_line line;
    char **harness; /* Its path, and its arguments as they were typed. */
};

/* Ends the program if a part of the folders cannot be read. Shortest first. */
struct names request_list_files(char **folders, size_t count);

/* -max_len, or what libFuzzer would choose for these files. */
size_t request_max_size(const struct request *request, const struct names *files);

uint32_t request_timeout_ms(const struct request *request);

/* Writes the input into the folder under libFuzzer's name for it, unless it is there. Returns
 * whether it was new. */
bool request_store(const char *folder, struct bytes input);

/* Each of these returns the exit status. */
int libfuzzer_fuzz(const struct request *request);
int libfuzzer_jobs(const struct request *request);
int libfuzzer_merge(const struct request *request);
int libfuzzer_minimize(const struct request *request);

#endif
