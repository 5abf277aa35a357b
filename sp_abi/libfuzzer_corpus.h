/* libfuzzer_corpus.h: the files that libFuzzer takes from its corpus folders. */
#ifndef SP_ABI_LIBFUZZER_CORPUS_H
#define SP_ABI_LIBFUZZER_CORPUS_H

#include <stdbool.h>
#include <stddef.h>

struct sp_corpus {
    struct sp_corpus_file {
        char *path;
        size_t size;
    } * files; /* Shortest first. */
    size_t count;
};

/* Adds the files in and below `folder` that are not empty. Links are followed; folders whose
 * names begin with a dot are not entered. Returns false, with errno set, if any part of it cannot
 * be read. */
bool sp_corpus_add(struct sp_corpus *corpus, char *folder);
void sp_corpus_free(struct sp_corpus *corpus);

#endif
