/* source.h: the source map, which ties edge counters to the program as it was written. The compiler
 * plugin makes one for each translation unit. Included from C and from C++.
 *
 * Counters are placed after optimisation, when many lines have no code of their own left. So a map
 * holds two graphs. *Blocks* are the basic blocks of the source, with their lines, tests and calls.
 * *Steps* are those of the optimised code. *Implications* join the two: each says that if one node
 * has run, so has another. What has run is all that follows from the counters that were hit.
 *
 * The runtime gives the fuzzer a log, in which maps and placements follow each other in any order.
 * A map is a header and a zlib stream. Unpacked, the stream holds the counts and then the arrays,
 * in the order of the counts, with no padding and in the machine's byte order. */
#ifndef SP_ABI_SOURCE_H
#define SP_ABI_SOURCE_H

#include <stdint.h>

#define SP_SOURCE_MAP_MAGIC 0x314d5053U       /* "SPM1" */
#define SP_SOURCE_PLACEMENT_MAGIC 0x31505053U /* "SPP1" */
#define SP_SOURCE_SIZE_LIMIT (256U << 20)     /* Of one map, unpacked. */

/* The offset of a NUL-terminated string within the text. 0 is the empty string. */
typedef uint32_t sp_source_text;

/* Where the runtime has put the counters of a function. */
struct sp_source_placement {
    uint32_t magic;
    uint32_t first_edge;
    uint64_t key;
};

struct sp_source_header {
    uint32_t magic;
    uint32_t packed_size, unpacked_size;
    uint32_t unused;
};

struct sp_source_counts {
    uint32_t routines, blocks, lines, successors, references, stores, tests;
    uint32_t functions, implications, compares;
    uint32_t text_size;
};

/* A function of the source. Its blocks follow those of the routine before it, entry first.
 * One with no line is *opaque*: a table of functions, or code that is not the user's. It has one
 * block, which tells only what it refers to. */
struct sp_source_routine {
    uint64_t symbol;   /* What references call it. */
    uint64_t identity; /* The same for each unit's copy of an inline function. */
    sp_source_text name, file;
    uint32_t line, block_count;
};

/* How many it has of each. They follow those of the block before it. */
struct sp_source_block {
    uint32_t lines, successors, references, stores;
    uint32_t tests; /* 1 if it chooses among its successors, else 0. */
};

struct sp_source_line {
    sp_source_text file;
    uint32_t number;
};

/* What a test's subject must be, under its mask, for a successor to be taken. */
enum sp_wish {
    SP_WISH_OTHER,
    SP_WISH_EQUAL, /* To the successor's `value`. */
    SP_WISH_DIFFERENT,
    SP_WISH_MATCH, /* Equal to something that is no constant. */
};

struct sp_source_successor {
    uint32_t block;         /* Counted from the routine's entry. */
    sp_source_text outcome; /* Completes "the subject was never ...". */
    int64_t value;
    uint32_t wish, unused;
};

struct sp_source_reference {
    uint64_t symbol;
    /* Only for a call of which the optimiser has left no witness. Any other is shown by the
     * callee's own, and may not be made: an earlier call in the block may not return. */
    uint32_t implies_entry;
    uint32_t unused;
};

enum sp_stored {
    SP_STORED_OTHER,
    SP_STORED_CONSTANT,
    SP_STORED_BITS,      /* As in `x |= value`. */
    SP_STORED_PARAMETER, /* `value` is its id. */
};

/* To a field or a global. So that the callers of a setter count too, a call that passes a constant,
 * or a parameter of its own, stores that to the callee's parameter. Only integers do. */
struct sp_source_store {
    uint64_t variable; /* Its id. */
    int64_t value;
    uint32_t stored;
    uint32_t line; /* In the routine's file. */
};

enum sp_subject {
    SP_SUBJECT_OTHER,
    SP_SUBJECT_VARIABLE,  /* A field or a global; `origin` is its id. */
    SP_SUBJECT_PARAMETER, /* Likewise. */
    SP_SUBJECT_RESULT, /* Of a call; `origin` is the symbol, or 0 for a call through a pointer. */
};

struct sp_source_test {
    uint64_t origin, mask;
    struct sp_source_line line;
    sp_source_text subject;     /* Such as "session.flags & 0x4". */
    sp_source_text origin_name; /* Such as "session.flags". */
    uint32_t kind, unused;
};

/* A function of the optimised code. Its steps follow those of the function before it, and the
 * first `counters` of them have the counters, in order. */
struct sp_source_function {
    uint64_t key;
    uint32_t steps, counters;
};

/* Nodes are numbered through the unit: first the blocks, then the steps. */
struct sp_source_implication {
    uint32_t from, to;
};

/* The hook with this place sees the operands of that block's test. */
struct sp_source_compare {
    uint32_t place, block;
};

#endif
