#include "sp_engine/exec/classic_hello.h"

#include "sp_base/alloc.h"

#define ERROR_MARK 0xeffe0000U
#define OLD_ERROR_MARK 0xf800008fU

#define OPTIONS_MARK 0x80000001U
#define OPTION_MAP_SIZE 0x40000000U
#define OPTION_TOKENS 0x10000000U
#define OPTION_SHARED_INPUT 0x01000000U
#define OPTIONS_VOID 0x0f000000U /* Some old releases set all four, meaning none. */
#define OPTIONS_SIZE_BITS 0x00fffffeU

#define VERSIONED_MARK 0x41464c00U
#define KNOWN_VERSION 1U
#define FEATURE_MAP_SIZE 0x1U
#define FEATURE_SHARED_INPUT 0x2U
#define FEATURE_TAIL 0x10U
#define FEATURE_TOKENS 0x800U
#define FEATURE_IJON 0x04000000U
#define FEATURE_SCORE 0x20000000U
#define TAIL_SIZE 65536U

static bool has(uint32_t word, uint32_t bits) {
    return (word & bits) == bits;
}

static bool receive_word(const struct classic_channel *channel, uint32_t *word) {
    return channel->receive(channel->context, word, sizeof *word);
}

enum classic_problem classic_error_word(uint32_t word) {
    if (!has(word, ERROR_MARK) && !has(word, OLD_ERROR_MARK))
        return CLASSIC_FINE;
    switch ((has(word, ERROR_MARK) ? word : word >> 8) & 0xffff) {
    case 1:
        return CLASSIC_MAP_TOO_SMALL;
    case 2:
        return CLASSIC_MAP_ADDRESS;
    case 4:
    case 8:
    case 16:
        return CLASSIC_NO_SHARED_MEMORY;
    case 32:
    case 64:
        return CLASSIC_OLD_COMPARE_LOG;
    default:
        return CLASSIC_UNKNOWN_ERROR;
    }
}

static enum classic_problem receive_tokens(const struct classic_channel *channel,
                                           struct classic_hello *hello) {
    uint32_t size;
    if (!receive_word(channel, &size))
        return CLASSIC_SILENT;
    if (size < 2 || size > CLASSIC_TOKENS_LIMIT)
        return CLASSIC_MALFORMED;
    hello->tokens = xcalloc(size, 1);
    if (!channel->receive(channel->context, hello->tokens, size))
        return CLASSIC_SILENT;
    hello->tokens_size = size;
    return CLASSIC_FINE;
}

static enum classic_problem take_options(const struct classic_channel *channel,
                                         struct classic_hello *hello, uint32_t word) {
    if (has(word, OPTIONS_VOID))
        word &= ~OPTIONS_VOID;
    if (word & OPTION_MAP_SIZE)
        hello->map_size = hello->edge_count = ((word & OPTIONS_SIZE_BITS) >> 1) + 1;
    hello->shared_input = word & OPTION_SHARED_INPUT;
    /* A target that offers neither would take a reply for the order to run. */
    uint32_t offers = word & (OPTION_SHARED_INPUT | OPTION_TOKENS);
    if (offers && !channel->send(channel->context, OPTIONS_MARK | offers))
        return CLASSIC_SILENT;
    return word & OPTION_TOKENS ? receive_tokens(channel, hello) : CLASSIC_FINE;
}

static enum classic_problem receive_layout(const struct classic_channel *channel,
                                           struct classic_hello *hello, uint32_t features) {
    uint32_t size;
    if (!receive_word(channel, &size))
        return CLASSIC_SILENT;
    hello->ijon = features & FEATURE_IJON;
    uint32_t others = features & FEATURE_TAIL ? TAIL_SIZE : 0;
    if (hello->ijon)
        others += CLASSIC_IJON_MARKS + CLASSIC_IJON_MAXIMA * sizeof(uint64_t);
    if (size <= others || size > CLASSIC_MAP_LIMIT)
        return CLASSIC_MALFORMED;
    hello->map_size = size;
    hello->edge_count = size - others;
    return CLASSIC_FINE;
}

static enum classic_problem take_versioned(const struct classic_channel *channel,
                                           struct classic_hello *hello, uint32_t greeting) {
    if (greeting != (VERSIONED_MARK | KNOWN_VERSION))
        return CLASSIC_UNKNOWN_VERSION;
    uint32_t features, farewell;
    if (!channel->send(channel->context, ~greeting) || !receive_word(channel, &features))
        return CLASSIC_SILENT;
    hello->shared_input = features & FEATURE_SHARED_INPUT;
    hello->has_score = features & FEATURE_SCORE;
    enum classic_problem problem = CLASSIC_FINE;
    if (features & FEATURE_MAP_SIZE)
        problem = receive_layout(channel, hello, features);
    if (!problem && features & FEATURE_TOKENS)
        problem = receive_tokens(channel, hello);
    if (problem)
        return problem;
    if (!receive_word(channel, &farewell))
        return CLASSIC_SILENT;
    return farewell == greeting ? CLASSIC_FINE : CLASSIC_MALFORMED;
}

enum classic_problem classic_handshake(const struct classic_channel *channel,
                                       struct classic_hello *hello) {
    *hello = (struct classic_hello){0};
    uint32_t word;
    if (!receive_word(channel, &word))
        return CLASSIC_SILENT;
    /* First, since an error word can also look like an option word. */
    enum classic_problem problem = classic_error_word(word);
    if (problem)
        return problem;
    if ((word & ~0xffU) == VERSIONED_MARK)
        return take_versioned(channel, hello, word);
    return has(word, OPTIONS_MARK) ? take_options(channel, hello, word) : CLASSIC_FINE;
}

const char *classic_problem_text(enum classic_problem problem) {
    static const char *const texts[] = {
        [CLASSIC_FINE] = "started.",
        [CLASSIC_SILENT] = "broke off its fork server's greeting.\n"
                           "  Set AFL_DEBUG_CHILD=1 to see what it prints.",
        [CLASSIC_MAP_TOO_SMALL] = "needs a coverage map of more than 512 MiB.\n"
                                  "  Instrument less of it, with AFL_LLVM_ALLOWLIST.",
        [CLASSIC_MAP_ADDRESS] = "could not put its coverage map at the address it was built for.\n"
                                "  Build it without AFL_LLVM_MAP_ADDR.",
        [CLASSIC_NO_SHARED_MEMORY] = "could not attach the coverage map.\n"
                                     "  Raise -m. If its AFL++ was built with USEMMAP, which we do "
                                     "not support, build it with afl-sp-cc.",
        [CLASSIC_OLD_COMPARE_LOG] = "has comparison logging that its runtime calls outdated.\n"
                                    "  Build it anew, with afl-sp-cc or without AFL_LLVM_CMPLOG.",
        [CLASSIC_UNKNOWN_ERROR] = "reported an error that we do not know.\n"
                                  "  Set AFL_DEBUG_CHILD=1 to see what it prints.",
        [CLASSIC_UNKNOWN_VERSION] = "speaks a newer version of AFL++'s protocol than we know.\n"
                                    "  Build it with afl-sp-cc.",
        [CLASSIC_MALFORMED] = "sent a greeting that breaks the protocol or its limits (512 MiB of "
                              "map, 16 MiB of dictionary).\n"
                              "  Check that nothing else in it writes to descriptor 199.",
        [CLASSIC_NO_CHILD] =
            "could not fork.\n  Check the free memory and 'ulimit -u', or raise -m.",
    };
    return texts[problem];
}
