/* program.h: what the target's file tells about how to run it. */
#ifndef SP_ENGINE_EXEC_PROGRAM_H
#define SP_ENGINE_EXEC_PROGRAM_H

#include "sp_abi/shared.h"
#include "sp_engine/exec/exec.h"

struct program {
    char *path;                /* For the caller to free. */
    bool instrumented;         /* It speaks AFL's protocol. */
    bool native;               /* It speaks ours too. */
    bool persistent, deferred; /* By signature, or forced by the user. */
    bool harness;              /* Its main() is a driver, which runs the files that it is given. */
    bool sets_locale;
    bool sanitized;
    bool shadow_memory; /* ASan, MSan or TSan. */
    bool leak_checker;  /* ASan or LSan. */
    bool other_abi;     /* It has another version of our runtime. */

    /* Only its runtime can tell these. */
    bool starts_threads;                   /* Before it is ready for input. */
    char own_options[SP_OWN_OPTIONS_SIZE]; /* What it asks of its sanitizers. */
};

/* Fills in all but the path from a file's bytes. False if it is not ELF. */
bool program_read_file(struct program *program, struct bytes file);

/* The same for the file at `path`, which need not exist. */
bool program_read_path(struct program *program, const char *path);

/* Whether any part of the file at `path` is this text. */
bool program_mentions(const char *path, const char *text);

/* For the caller to free; NULL if there is no such program. */
char *program_find_in_path(const char *name);

/* Finds a program as a shell would, for the caller to free. Dies if it is missing. */
char *program_locate(const char *name);

/* Locates argv[0] and reads it. Dies if it is not instrumented and the user has not waived that. */
struct program program_examine(const struct exec_config *config);

#endif
