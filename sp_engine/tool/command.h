/* command.h: the command line of a tool that runs a target, as afl-showmap,
 * afl-cmin and afl-tmin do. One table drives parsing and --help, which has the
 * form that help2man reads. */
#ifndef SP_ENGINE_TOOL_COMMAND_H
#define SP_ENGINE_TOOL_COMMAND_H

#include "sp_engine/exec/exec.h"

struct tool_flag {
    char letter;       /* 0 ends a table. */
    const char *name;  /* Of the long form, or NULL. */
    const char *value; /* What --help calls the value; NULL for a switch. */
    const char *help;
};

/* Besides its own flags, every tool takes -f, -m and -t. */
struct tool {
    const char *name;
    const char *arguments;   /* For the usage line. */
    const char *description; /* Whole lines, as are the next two. */
    const char *environment; /* Variables of this tool alone. */
    const char *exit_status;
    const char *required; /* Letters of the flags that must be given. */
    const struct tool_flag *flags;
    uint32_t timeout_ms; /* Without -t; 0 for none. */
};

struct command {
    const char *flag[128];     /* By letter: the value, "" for a switch, NULL if not given. */
    struct exec_config target; /* From -f, -m, -t, the environment and the last arguments. */
};

/* Borrows the arguments. Exits for --help and --version, and through die() for
 * anything malformed. */
void command_parse(struct command *command, const struct tool *tool, int argc, char **argv);

#endif
