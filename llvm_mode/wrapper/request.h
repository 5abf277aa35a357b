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
    struct words sources; /* The inputs whose names say C or C++. */

    enum product product;
    enum debug_level debug;
    bool has_input;
    bool has_code;   /* Some input is compiled, not just assembled or linked. */
    bool has_cxx;    /* Some input is compiled as C++. */
    bool has_module; /* Some input is a C++20 module. */
    bool optimises;  /* There is a -O flag. */
    bool fuzzer;     /* -fsanitize=fuzzer */
    bool sanitizes;  /* Any real sanitizer. */
    bool no_line_markers;
    bool no_default_libraries, names_libc;
    const char *narrow_flag;   /* -m32 or the like. */
    const char *first_include; /* The file of the first -include. */
};

/* `arguments` has response files expanded, and must outlive the request. */
void request_parse(const struct words *arguments, bool cxx_driver, struct request *request);

void request_free(struct request *request);

#endif
