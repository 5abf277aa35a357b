/* classic_hello.h: how the fork servers of AFL and AFL++ introduce themselves.
 * There are three forms: AFL's bare word, the option word of AFL++ up to 4.10,
 * and the versioned exchange of later releases. */
#ifndef SP_ENGINE_EXEC_CLASSIC_HELLO_H
#define SP_ENGINE_EXEC_CLASSIC_HELLO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLASSIC_MAP_LIMIT (1U << 29)
#define CLASSIC_TOKENS_LIMIT 0xffffffU

/* Both move all that is asked, or return false. */
struct classic_channel {
    bool (*receive)(void *context, void *data, size_t size);
    bool (*send)(void *context, uint32_t word);
    void *context;
};

/* A map holds the edges, then IJON's marks and maxima if `ijon`, then perhaps a
 * tail that means nothing to us. */
struct classic_hello {
    uint32_t map_size;   /* All of it; 0 if the target did not say. */
    uint32_t edge_count; /* Likewise. */
    bool ijon;
    bool has_score; /* Bytes 1 to 4 are not counters. */
    bool shared_input;
    uint8_t *tokens; /* The caller frees them, after a failure too. */
    size_t tokens_size;
};

#define CLASSIC_IJON_MARKS 65536U
#define CLASSIC_IJON_MAXIMA 512U

enum classic_problem {
    CLASSIC_FINE,
    CLASSIC_SILENT, /* The channel failed. */
    CLASSIC_MAP_TOO_SMALL,
    CLASSIC_MAP_ADDRESS,
    CLASSIC_NO_SHARED_MEMORY,
    CLASSIC_OLD_COMPARE_LOG,
    CLASSIC_UNKNOWN_ERROR,
    CLASSIC_UNKNOWN_VERSION,
    CLASSIC_MALFORMED,
    CLASSIC_NO_CHILD, /* What came in place of a pid was neither that nor an error word. */
};

enum classic_problem classic_handshake(const struct classic_channel *channel,
                                       struct classic_hello *hello);

/* The problem that a word reports, if any. One may come in place of a pid. */
enum classic_problem classic_error_word(uint32_t word);

/* Cause and cure, to follow "the target ". */
const char *classic_problem_text(enum classic_problem problem);

#endif
