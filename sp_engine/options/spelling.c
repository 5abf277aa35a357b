#include "sp_engine/options/spelling.h"

#include "sp_base/alloc.h"
#include "sp_engine/options/table.h"

#include <ctype.h>
#include <string.h>

#define OUR_PREFIX "AFL_SP_"
#define NAME_LIMIT 64

/* Read by the compiler, whose environment often reaches the fuzzer. */
#define COMPILER_NAME "AFL_SP_INSTRUMENT"
#define PRIVATE_PREFIX "AFL_SP_INTERNAL_"

/* These are for the compiler, the tools, the target and libraries preloaded into it. */
static const char *const read_elsewhere[] = {
    "AFL_USE_",
    "AFL_LLVM_",
    "AFL_GCC_",
    "AFL_CC",
    "AFL_CXX",
    "AFL_PATH",
    "AFL_HARDEN",
    "AFL_NOOPT",
    "AFL_OPT_LEVEL",
    "AFL_DONT_OPTIMIZE",
    "AFL_NO_BUILTIN",
    "AFL_INST_RATIO",
    "AFL_CMIN_",
    "AFL_TMIN_",
    "AFL_DRIVER_",
    "AFL_FUZZER_LOOPCOUNT",
    "AFL_IGNORE_PROBLEMS",
    "AFL_LD_",
    "AFL_ALIGNED_ALLOC",
    "AFL_TOKEN_FILE",
    "AFL_NO_COLOR",
    "AFL_SP_GIT_URL",
    PRIVATE_PREFIX,
    COMPILER_NAME,
};

struct guess {
    const char *name;
    size_t distance;
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Levenshtein's, without regard to case. `known` is shorter than NAME_LIMIT. */
static size_t edit_distance(const char *typed, const char *known) {
    size_t length = strlen(known), row[NAME_LIMIT];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (toupper((unsigned char)*typed) != known[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

static void consider(struct guess *best, const char *typed, const char *known) {
    size_t distance = edit_distance(typed, known);
    if (distance < best->distance)
        *best = (struct guess){known, distance};
}

char *spelling_note(const char *name) {
    for (size_t i = 0; i < ARRAY_LEN(read_elsewhere); i++)
        if (starts_with(name, read_elsewhere[i]))
            return NULL;
    if (strlen(name) >= NAME_LIMIT)
        return NULL;
    struct guess best = {NULL, starts_with(name, OUR_PREFIX) ? 5 : 3};
    consider(&best, name, COMPILER_NAME);
    for (size_t i = 0; i < option_count; i++) {
        const char *known = option_table[i].name;
        if (known && *known != '-')
            consider(&best, name, known);
    }
    if (best.name)
        return xformat("%s is not known and has no effect. Did you mean %s?", name, best.name);
    if (!starts_with(name, "AFL_"))
        return NULL;
    return xformat("%s is not known and has no effect; afl-fuzz --help lists the variables.", name);
}
