/* toolchain.h: finding clang and our own files. Each function either succeeds
 * or ends the program with cause and cure. */
#ifndef LLVM_MODE_WRAPPER_TOOLCHAIN_H
#define LLVM_MODE_WRAPPER_TOOLCHAIN_H

#include "llvm_mode/wrapper/words.h"

struct toolchain {
    const char *folder;    /* Holds the prelude, the plugins and the runtime. */
    struct words compiler; /* The start of the command line. */
};

struct toolchain toolchain_find(bool cxx);

/* The path of one of our files, which must exist. */
char *toolchain_file(const struct toolchain *toolchain, const char *name);

/* The path of the plugin that fits the compiler. */
char *toolchain_plugin(const struct toolchain *toolchain);

/* Runs the compiler with one argument; returns its stdout, or NULL if it fails. */
char *compiler_output(const char *compiler, const char *argument);

#endif
