/* catalog.h: the target's variables and their store sites, with the copies from
 * all translation units merged. Plain data; the engine builds and owns it. */
#ifndef SP_CLASSIFY_CATALOG_H
#define SP_CLASSIFY_CATALOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum variable_kind { VARIABLE_LOCAL, VARIABLE_PARAMETER, VARIABLE_GLOBAL, VARIABLE_FIELD };

struct enumerator {
    const char *name;
    int64_t value;
};

struct variable {
    uint64_t id;       /* Hash of scope and name: it survives a rebuild. */
    uint64_t scope_id; /* Shared within a function, a struct, or a file's globals. */
    const char *name;  /* "depth", "slots[2]", or for a field "type.field". */
    const char *type;
    const char *file;     /* Of the declaration, as is `line`. */
    const char *function; /* That declares it; else the first that stores to it. */
    uint32_t line;
    enum variable_kind kind;
    uint8_t bits;
    bool is_signed, is_bool;
    bool switched_on;                     /* Some switch statement reads it. */
    bool decides;                         /* Its value reaches a branch or an index. */
    bool handed_on;                       /* It reaches a call, a caller or another variable. */
    bool sizes;                           /* It reaches the size of an allocation or a copy. */
    bool is_depth;                        /* Of a walk or a recursion; not in the source. */
    uint32_t tests;                       /* Places that choose by its value; each case is one. */
    uint32_t constants;                   /* Places that give it a constant. */
    double unreached;                     /* The part of its tests that no input has reached. */
    const struct enumerator *enumerators; /* If its declared type is an enum. */
    uint32_t enumerator_count;
    uint32_t site_count;
    uint32_t *sites;
};

enum site_kind {
    SITE_OTHER,
    SITE_CONSTANT, /* v = constant */
    SITE_STEP,     /* v += constant, v-- and the like */
    SITE_BITWISE,  /* v |= x, v &= x, v ^= x */
    SITE_UPDATE,   /* Any other value computed from v itself. */
    SITE_ENTRY,    /* A parameter, on entry. */
    SITE_INDIRECT, /* Read back after a struct copy or a call: it may not have changed. */
};

#define NO_VARIABLE UINT32_MAX

/* An inline function has one site per translation unit for the same line. */
struct site {
    uint32_t variable; /* NO_VARIABLE if the unit's table was refused. */
    uint32_t line;
    uint64_t function_id;
    const char *file, *function;
    enum site_kind kind;
};

struct catalog {
    struct variable *variables;
    uint32_t variable_count;
    struct site *sites;
    uint32_t site_count;
};

#endif
