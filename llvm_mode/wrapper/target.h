/* target.h: the machine that a command compiles for, and our runtime for it. */
#ifndef LLVM_MODE_WRAPPER_TARGET_H
#define LLVM_MODE_WRAPPER_TARGET_H

#include "llvm_mode/wrapper/request.h"
#include "llvm_mode/wrapper/toolchain.h"

struct target {
    const char *name; /* Its triple, for messages. */
    /* What the names of the runtime's files carry: "" for the machine that afl-sp was built
     * for, "-TRIPLE" after `make runtime TARGET=TRIPLE`. NULL if we have no runtime for it. */
    const char *suffix;
    bool could_have_runtime; /* `make runtime` would help. */
};

struct target target_find(const struct request *request, const struct toolchain *toolchain);

/* The path of one of the runtime's files, which must exist. */
char *target_file(const struct target *target, const struct toolchain *toolchain, const char *stem,
                  const char *extension);

#endif
