#include "llvm_mode/wrapper/response.h"

#include "sp_base/alloc.h"
#include "sp_base/text_file.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { SIZE_LIMIT = 64 << 20, DEPTH_LIMIT = 32 };

void response_split(const char *text, struct words *words) {
    char *word = xrealloc(NULL, strlen(text) + 1, 1);
    while (*text) {
        size_t length = 0;
        for (char quote = 0; *text && (quote || !isspace((unsigned char)*text)); text++) {
            if (*text == '\\' && text[1])
                word[length++] = *++text;
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                word[length++] = *text;
        }
        word[length] = 0;
        if (length)
            words_add(words, word);
        text += *text != 0;
    }
    free(word);
}

char *response_join(char *const *words) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    for (; *words; words++) {
        for (const char *at = *words; *at; at++) {
            if (isspace((unsigned char)*at) || strchr("\\\"'", *at))
                fputc('\\', out);
            fputc(*at, out);
        }
        fputc(words[1] ? ' ' : '\n', out);
    }
    fclose(out);
    return must(text);
}

/* `budget` is what all files together may still hold. */
static void expand(char *const *arguments, struct words *words, int depth, size_t *budget) {
    for (; arguments && *arguments; arguments++) {
        const char *path = after(*arguments, "@");
        struct stat info;
        if (!path || stat(path, &info) != 0 || !S_ISREG(info.st_mode)) {
            words_add(words, *arguments);
            continue;
        }
        if (depth == DEPTH_LIMIT || (size_t)info.st_size > *budget)
            refuse("response file '%s' goes beyond the limits of %d levels and %d MiB in all.\n"
                   "  Check that it does not name itself.",
                   path, DEPTH_LIMIT, SIZE_LIMIT >> 20);
        *budget -= (size_t)info.st_size;
        char *error;
        char *text = text_file_read(path, SIZE_LIMIT, &error);
        if (!text)
            refuse("cannot read response file '%s': %s.", path, error);
        struct words inner = {0};
        response_split(text, &inner);
        expand(inner.items, words, depth + 1, budget);
        words_free(&inner);
        free(text);
    }
}

void response_expand(char *const *arguments, struct words *words) {
    size_t budget = SIZE_LIMIT;
    expand(arguments, words, 0, &budget);
}
