/* guardian.h: a small process that starts the target on our behalf and adopts
 * all that the target orphans. When we end, in any way, it sees its socket close
 * and kills them all: a parent-death signal would reach only one generation. */
#ifndef SP_ENGINE_EXEC_GUARDIAN_H
#define SP_ENGINE_EXEC_GUARDIAN_H

#include "sp_engine/exec/view.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define SPAWN_DESCRIPTORS 4
#define SPAWN_VARIABLES 8

/* From a user namespace, the descriptors of the processes outside cannot be opened. */
#define LENT_FD 196
#define LENT_PATH "/proc/self/fd/196"

/* The same for every start. */
struct spawn_recipe {
    const char *path;
    char **argv;
    char **environment; /* Has room for SPAWN_VARIABLES more. */
    int stdin_fd;       /* -1 for /dev/null. */
    bool show_output, core_dumps;
    const char *error_path; /* Or NULL. */
    const char *temp_dir;   /* Or NULL. It is emptied after each target, and removed with us. */
    bool has_view;          /* It starts in this one. */
    struct view_request view;
    const char *lent_file;  /* Or NULL. The target has it open as LENT_FD. */
    uint64_t address_space; /* 0 for no limit. */
    int stop_signal;        /* If not 0, the target gets this and a moment before SIGKILL. */
};

/* What one protocol adds. */
struct spawn_extras {
    char variables[SPAWN_VARIABLES][80]; /* NAME=value; empty ones are skipped. */
    struct {
        int ours, theirs; /* `theirs` is from 3 to 199. */
    } descriptors[SPAWN_DESCRIPTORS];
    uint32_t descriptor_count;
    uint64_t shared_bytes; /* Mapped for our sake, so added to the memory limit. */
};

struct guardian {
    const struct spawn_recipe *recipe; /* Set this, and zero the rest. */
    pid_t pid;
    int socket;   /* Readable when guardian_collect() has news. */
    bool running; /* The target was started, and its end has not been collected. */
    int status;
    uint64_t peak_rss;
};

/* Forks the guardian. Best done early, since it keeps a copy of our memory. */
void guardian_open(struct guardian *guardian);
void guardian_close(struct guardian *guardian);

/* Ends the last target's tree and starts another. Returns 0 or an errno. */
int guardian_spawn(struct guardian *guardian, const struct spawn_extras *extras);
void guardian_signal(struct guardian *guardian, int signal);
void guardian_collect(struct guardian *guardian);
void guardian_sweep(struct guardian *guardian);

#endif
