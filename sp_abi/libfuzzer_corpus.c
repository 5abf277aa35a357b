#include "sp_abi/libfuzzer_corpus.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool add_file(struct sp_corpus *corpus, const FTSENT *entry) {
    /* The room doubles whenever the count reaches a power of two. */
    if (!(corpus->count & (corpus->count - 1))) {
        void *larger = reallocarray(corpus->files, 2 * corpus->count + 1, sizeof *corpus->files);
        if (!larger)
            return false;
        corpus->files = larger;
    }
    char *path = strdup(entry->fts_path);
    if (path)
        corpus->files[corpus->count++] = (struct sp_corpus_file){path, entry->fts_statp->st_size};
    return path;
}

static int shortest_first(const void *left, const void *right) {
    const struct sp_corpus_file *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : strcmp(a->path, b->path);
}

bool sp_corpus_add(struct sp_corpus *corpus, char *folder) {
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL, NULL);
    if (!walk)
        return false;
    int error = 0;
    for (FTSENT *entry; !error && (entry = fts_read(walk));) {
        int kind = entry->fts_info;
        if (kind == FTS_D && entry->fts_level && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_F && entry->fts_statp->st_size && !add_file(corpus, entry))
            error = ENOMEM;
        /* Another job that shares the folder may have renamed a file. */
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            error = entry->fts_level && entry->fts_errno == ENOENT ? 0 : entry->fts_errno;
    }
    fts_close(walk);
    if (corpus->count)
        qsort(corpus->files, corpus->count, sizeof *corpus->files, shortest_first);
    errno = error;
    return !error;
}

void sp_corpus_free(struct sp_corpus *corpus) {
    for (size_t i = 0; i < corpus->count; i++)
        free(corpus->files[i].path);
    free(corpus->files);
    *corpus = (struct sp_corpus){0};
}
