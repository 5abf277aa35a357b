/* toolchain.h: finding clang and our own files. Each function either succeeds
 * or ends the program with cause and cure. */
#ifndef LLVM_MODE_WRAPPER_TOOLCHAIN_H
#define LLVM_MODE_WRAPPER_TOOLCHAIN_H

#include "llvm_mode/wrapper/words.h"

/* The build reads these too. */
enum { OLDEST_LLVM = 14, NEWEST_LLVM = 22 };

struct toolchain {
    const char *folder;    /* Holds the prelude, the plugins and the runtime. */
    struct words compiler; /* The start of the command line. */
    int major;             /* clang's version; 0 if it is another compiler. */
    /* It is clang itself, under its own name, and so compiles for this machine by default. */
    bool is_stock_clang;
};

struct toolchain toolchain_find(bool cxx);

/* The path of one of our files, which must exist. */
char *toolchain_file(const struct toolchain *toolchain, const char *name);

/* Refuses a compiler that is not a clang of a supported version. */
void toolchain_check(const struct toolchain *toolchain);

/* The path of the plugin that fits the compiler. */
char *toolchain_plugin(const struct toolchain *toolchain);

/* The path of the afl-fuzz that belongs with our files; empty if there is none. */
const char *toolchain_fuzzer(const struct toolchain *toolchain);

/* The compiler's stdout when it is given `flags` and one more; NULL if it fails. */
char *toolchain_ask(const struct toolchain *toolchain, const struct words *flags,
                    const char *question);

#endif
