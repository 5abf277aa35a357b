/* table.h: the description of its variables that each translation unit carries.
 * Written by the compiler plugin, read by afl-fuzz. Included from C and C++.
 *
 * A table is a header and a zlib stream. Unpacked, the stream holds, with no
 * padding and in the machine's byte order: the counts, then as many variables,
 * enumerators, sites, constants and facts as they say, then the text. A `text`
 * field is the offset of a NUL-terminated string within the text.
 *
 * Version 1 has no facts or words, and its counts end before `facts`. */
#ifndef SP_ABI_TABLE_H
#define SP_ABI_TABLE_H

#include <stdint.h>

#define SP_TABLE_MAGIC 0x42545053U /* "SPTB" */
#define SP_TABLE_VERSION 2
#define SP_TABLE_SIZE_LIMIT (64U << 20) /* Unpacked. */

typedef uint32_t sp_table_text;

struct sp_table_header {
    uint32_t magic;
    uint32_t version;
    uint32_t unpacked_size;
};

struct sp_table_counts {
    uint32_t variables, enumerators, sites, constants, text_size, facts;
    sp_table_text words; /* The names among the unit's strings, each followed by a space. */
};

enum sp_variable_kind {
    SP_VARIABLE_LOCAL,
    SP_VARIABLE_PARAMETER,
    SP_VARIABLE_GLOBAL,
    SP_VARIABLE_FIELD,
};

enum sp_variable_flag {
    SP_VARIABLE_SIGNED = 1,
    SP_VARIABLE_BOOL = 2,
    SP_VARIABLE_SWITCHED_ON = 4,
    /* An extern global: the unit that defines it knows its type and place. */
    SP_VARIABLE_UNDECLARED = 8,
    SP_VARIABLE_DECIDES = 16,   /* Its value reaches a branch or an index. */
    SP_VARIABLE_HANDED_ON = 32, /* It reaches a call, a caller or another variable. */
    SP_VARIABLE_DEPTH = 64,     /* The depth of a walk or a recursion, counted by the plugin. */
};

/* A variable with no site in this unit only adds to what other units say. */
struct sp_table_variable {
    uint64_t id, scope_id;
    sp_table_text name, type, file, function;
    uint32_t line;
    uint32_t first_enumerator, enumerator_count;
    uint8_t kind, bits, flags, unused;
};

struct sp_table_enumerator {
    int64_t value;
    sp_table_text name;
    uint32_t unused;
};

enum sp_site_kind {
    SP_SITE_OTHER,
    SP_SITE_CONSTANT,
    SP_SITE_STEP,
    SP_SITE_BITWISE,
    SP_SITE_UPDATE,
    SP_SITE_ENTRY,
    SP_SITE_INDIRECT,
};

/* In the order of the unit's site words. */
struct sp_table_site {
    uint64_t function_id;
    uint32_t variable;
    sp_table_text file, function;
    uint32_t line;
    uint32_t kind;
    uint32_t unused;
};

/* Bytes within the text that the unit compares with. They may hold NULs. */
struct sp_table_constant {
    uint32_t offset, size;
};

enum sp_fact_kind {
    SP_FACT_TESTED,   /* A place chooses by the subject's value, in `count` ways. */
    SP_FACT_CONSTANT, /* A place gives the subject a constant. */
    SP_FACT_SIZES,    /* Its value reaches the size of an allocation or a copy. */
    SP_FACT_SHARED,   /* All that is said of the subject also holds for the variable `detail`. */
};

/* Evidence for the ranking. The subject is the id of a variable, or of a parameter
 * or the result of a function that other units can call: that is how the callers
 * of a getter or setter count for its variable. Unless the kind says otherwise,
 * `detail` is a hash of the place in the source, so that a line of a header gives
 * the same fact in every unit, and counts once. */
struct sp_table_fact {
    uint64_t subject, detail;
    uint32_t kind, count;
};

#endif
