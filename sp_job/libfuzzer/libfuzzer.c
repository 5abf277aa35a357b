#include "sp_job/libfuzzer/libfuzzer.h"

#include "sp_abi/libfuzzer_corpus.h"
#include "sp_abi/sha1.h"
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/output/disk.h"
#include "sp_job/libfuzzer/request.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_GUESSED_SIZE 4096
#define MOST_GUESSED_SIZE (1 << 20)
#define DAY_SECONDS 86400

struct names request_list_files(char **folders, size_t count) {
    struct sp_corpus corpus = {0};
    for (size_t i = 0; i < count; i++)
        if (!sp_corpus_add(&corpus, folders[i]))
            die("Cannot read all of '%s': %s.\n  Check its permissions.", folders[i],
                strerror(errno));
    struct names files = {0};
    for (size_t i = 0; i < corpus.count; i++)
        names_add(&files, xstrdup(corpus.files[i].path));
    sp_corpus_free(&corpus);
    return files;
}

size_t request_max_size(const struct request *request, const struct names *files) {
    struct stat longest = {0};
    if (request->line.flags.max_len > 0)
        return (size_t)request->line.flags.max_len;
    if (files->count)
        stat(files->items[files->count - 1], &longest);
    return MIN(MAX(longest.st_size, LEAST_GUESSED_SIZE), MOST_GUESSED_SIZE);
}

uint32_t request_timeout_ms(const struct request *request) {
    int64_t seconds = request->line.flags.timeout;
    return (uint32_t)(seconds > 0 ? MIN(seconds, DAY_SECONDS) : DAY_SECONDS) * 1000;
}

bool request_store(const char *folder, struct bytes input) {
    struct sp_sha1 name = sp_sha1(input.data, input.size);
    if (disk_has(folder, name.hex))
        return false;
    disk_replace(folder, name.hex, input);
    return true;
}

int libfuzzer_main(char **words) {
    static const char signature[] = SP_LIBFUZZER_SIGNATURE;
    __asm__ volatile("" : : "r"(signature));
    /* libFuzzer leaves stdout to the harness, and our notes would go there. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    int count = 1;
    while (words[count] && strcmp(words[count], SP_AS_TYPED_FLAG) != 0)
        count++;
    struct request request = {.harness = words};
    if (!sp_command_line_read(&request.line, count - 1, words + 1))
        must(NULL);
    if (words[count]) {
        request.harness = words + count;
        request.harness[0] = words[0];
    }
    sp_say_unknown(STDERR_FILENO, &request.line);
    const struct sp_flags *flags = &request.line.flags;
    int status = flags->minimize_crash ? libfuzzer_minimize(&request)
                 : flags->merge        ? libfuzzer_merge(&request)
                 : flags->jobs > 0     ? libfuzzer_jobs(&request)
                                       : libfuzzer_fuzz(&request);
    sp_command_line_free(&request.line);
    return status;
}
