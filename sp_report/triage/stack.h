/* stack.h: the part of a crash's stack that is the user's, and the signature by
 * which crashes are grouped. Pure. */
#ifndef SP_REPORT_TRIAGE_STACK_H
#define SP_REPORT_TRIAGE_STACK_H

#include "sp_report/triage/report.h"

#define STACK_LIMIT 64

/* One call, inlined or not. Borrowed from the report. */
struct call {
    const struct frame *frame;
    const struct source_place *place; /* Never NULL, but perhaps empty. */
};

struct stack {
    struct call calls[STACK_LIMIT]; /* Innermost first. */
    size_t count;
};

/* Leaves out the C and C++ libraries, the sanitizers and the fuzzer's driver. */
void stack_of_user(const struct report *report, struct stack *stack);

/* The line of the innermost call and the names of the innermost three functions.
 * The kind of crash plays no part, because one stray pointer shows as several.
 * For a stack overflow it is the functions that recur, since the stack may run
 * out in any of them. For a hang, which may be caught anywhere in its loop, it is the outermost
 * three. Without a stack it is the kind. The caller frees it. */
char *stack_signature(const struct report *report);

/* Such as "SEGV in parse_header (reader.c:41)". The caller frees it. */
char *stack_title(const struct report *report);

#endif
