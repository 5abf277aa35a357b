/* report.h: what a dying target printed, as a kind of crash and a stack. Pure.
 * The text is the target's, so nothing in it is trusted. */
#ifndef SP_REPORT_TRIAGE_REPORT_H
#define SP_REPORT_TRIAGE_REPORT_H

#include "sp_engine/options/options.h"

#include <stdbool.h>
#include <stdio.h>

/* The sanitizer option for the one form of frame that is understood. */
#define REPORT_FRAME_OPTION "stack_trace_format=\"    #%n %p (%m+%o)\""

#define REPORT_EXIT_KIND "fuzz-target-exited"

/* Only the end of a longer text is read, and only so many frames are kept. */
#define REPORT_TEXT_LIMIT (256U << 10)
#define REPORT_FRAME_LIMIT 1024

struct source_place {
    char *function, *file; /* Empty if unknown. */
    unsigned line;         /* 0 if unknown. */
};

struct frame {
    char *module;
    uint64_t offset;
    size_t text_begin, text_end; /* Of its line. */
    bool starts_stack;
    /* Borrowed from whoever looked them up: the innermost inlined function
     * first. None until then, or if nothing is known. */
    const struct source_place *places;
    size_t place_count;
};

struct report {
    char *text;        /* NULs are replaced; nothing else is. */
    size_t begin;      /* Of the error's own first line. */
    char kind[48];     /* Such as "heap-buffer-overflow" or "SEGV"; empty if none is named. */
    char message[256]; /* The line that says most about it. */
    bool by_sanitizer;
    bool recoverable;     /* UBSan's: outside the fuzzer the program may carry on. */
    struct frame *frames; /* Of all stacks: where the memory was freed, and so on. */
    size_t frame_count;
    size_t crash_depth; /* The first so many are the stack of the crash. */
};

void report_parse(struct report *report, struct bytes text);
void report_free(struct report *report);

enum finding_class report_class(const char *kind);

/* The text from a few lines before the error, with what is known of each frame. It is valid UTF-8,
 * for the caller to free. */
char *report_render(const struct report *report);

#endif
