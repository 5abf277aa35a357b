/* request.h: what a compiler command line asks for. Pure: reads no file. */
#ifndef LLVM_MODE_WRAPPER_REQUEST_H
#define LLVM_MODE_WRAPPER_REQUEST_H

#include "llvm_mode/wrapper/words.h"

/* Where several are asked for, the earliest here wins. */
enum product {
    PRODUCT_TEXT,   /* -E, -M */
    PRODUCT_OBJECT, /* -c, -S, -fsyntax-only, a precompiled header */
    PRODUCT_PARTIAL_LINK,
    PRODUCT_LIBRARY,
    PRODUCT_PROGRAM,
};

enum debug_level { DEBUG_UNSTATED, DEBUG_NONE, DEBUG_LINES, DEBUG_FULL };

struct request {
    /* The user's arguments, less those that the wrapper takes over. */
    struct words arguments;
    struct words sources;      /* The inputs whose names say C or C++. */
    struct words target_flags; /* Those that choose the machine and its libraries. */
    /* The files of -fsanitize-coverage-allowlist and -ignorelist. */
    struct words coverage_allowed, coverage_ignored;

    enum product product;
    enum debug_level debug;
    bool cxx_driver;
    bool has_input;
    bool has_code;       /* Some input is compiled, not just assembled or linked. */
    bool has_cxx;        /* Some input is compiled as C++. */
    bool has_module;     /* Some input is a C++20 module. */
    bool saves_syntax;   /* A precompiled header or the like is made. */
    bool is_probe;       /* The source is autoconf's. */
    bool optimises;      /* There is a -O flag. */
    bool fuzzer;         /* -fsanitize=fuzzer, or libFuzzer's archive. */
    bool names_driver;   /* Our driver's archive is an input. */
    bool sanitizes;      /* Any real sanitizer. */
    bool may_be_foreign; /* Some flag may choose another machine. */
    bool device_only;    /* Only a GPU's side of the code is compiled. */
    bool lists_dependencies;
    bool no_line_markers;
    bool no_default_libraries, names_libc;
    bool no_cxx_library, static_cxx_library;
    const char *cxx_library;    /* From -stdlib. */
    const char *first_include;  /* The file of the first -include. */
    char *link_dependency_file; /* From the linker's --dependency-file. */
};

/* `arguments` has response files expanded, and must outlive the request. */
void request_parse(const struct words *arguments, bool cxx_driver, struct request *request);

void request_free(struct request *request);

#endif
