/* command.h: the command line of a tool that runs a target, as afl-showmap,
 * afl-cmin and afl-tmin do. One table drives parsing and --help, which has the
 * form that help2man reads. */
#ifndef SP_ENGINE_TOOL_COMMAND_H
#define SP_ENGINE_TOOL_COMMAND_H

#include "sp_engine/options/options.h"

#define NO_TIMEOUT_MS 86400000 /* A day. */
#define SUFFIX_SIZE 33         /* Holds any value of afl-fuzz -e. */

/* A row for the table of a tool that names its input file through a runner. */
#define SUFFIX_FLAG 'E'
#define SUFFIX_ROW                                                                                 \
    { SUFFIX_FLAG, "suffix", "EXT", "suffix of the file behind @@ (default: each input's own)" }

/* Places in `command.flag` of two flags that have no letter. */
#define NET_FLAG 1
#define RAW_FLAG 2

struct tool_flag {
    char letter;       /* 0 ends a table. */
    const char *name;  /* Of the long form, or NULL. */
    const char *value; /* What --help calls the value; NULL for a switch. */
    const char *help;
};

/* Besides its own flags, every tool takes -f, -m, -t, --net and --raw. */
struct tool {
    const char *name;
    const char *arguments;   /* For the usage line. */
    const char *description; /* Whole lines, as are the next two. */
    const char *environment; /* Variables of this tool alone. */
    const char *exit_status;
    const char *required; /* Letters of the flags that must be given. */
    char repeatable;      /* The letter of a flag that may be given several times, or 0. */
    const struct tool_flag *flags;
    uint32_t timeout_ms;     /* Without -t; 0 for none. */
    bool target_is_optional; /* Without one, `target.argv` is empty. */
};

/* How the campaign that the inputs came from ran, beyond what `target` holds. */
struct campaign_habits {
    bool known;
    char suffix[SUFFIX_SIZE];
    size_t min_size;
    bool checks, uninstrumented;
};

struct command {
    const char *flag[128];           /* By letter: the value, "" for a switch, NULL if not given. */
    struct exec_config target;       /* From -f, -m, -t, the environment and the last arguments. */
    struct string_list repeated;     /* The repeatable flag's values. The caller frees the list. */
    struct campaign_habits campaign; /* Set by provenance_apply(). */
};

/* Borrows the arguments. Exits for --help and --version, and through die() for
 * anything malformed. */
void command_parse(struct command *command, const struct tool *tool, int argc, char **argv);

/* The value of a flag that takes a number from 1 to `most`: 1 if the flag was not given, and 0 if
 * it is anything else. */
size_t command_count(const struct command *command, int letter, size_t most);

#endif
