#include "sp_engine/tool/command.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/version.h"
#include "sp_engine/exec/endpoint.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define FLAG_LIMIT 32
#define START_TIMEOUT_MS 30000

#define COMMON_FLAGS "f:m:t:"
#define REFUSED_FLAGS "QOUWXY"

enum { HELP = 256, VERSION };

static void print_entry(const char *name, const char *help) {
    printf("  %-22s  %s\n", name, help);
}

static void print_help(const struct tool *tool) {
    printf("Usage: %s [OPTION]... %s [--] TARGET [ARGUMENT]...\n%s\n"
           "The target gets each input on stdin, in the file whose path replaces @@ in its\n"
           "arguments, through LLVMFuzzerTestOneInput, or under --net as a session.\n\n"
           "Options:\n",
           tool->name, tool->arguments, tool->description);
    for (const struct tool_flag *flag = tool->flags; flag->letter; flag++) {
        char name[64];
        snprintf(name, sizeof name, "-%c%s%s %s", flag->letter, flag->name ? ", --" : "",
                 flag->name ? flag->name : "", flag->value ? flag->value : "");
        print_entry(name, flag->help);
    }
    char *timeout = tool->timeout_ms
                        ? xformat("timeout of one run, or none (default: %u)", tool->timeout_ms)
                        : xstrdup("timeout of one run (default: none)");
    print_entry("-t MS", timeout);
    free(timeout);
    print_entry("-m MB", "memory limit of the target (default: none)");
    print_entry("-f FILE", "the file that the target reads");
    print_entry("--net SOCKET", "inputs are sessions at " ENDPOINT_FORMS);
    print_entry("--raw", "under --net, take no file for a capture or for AFLNet's");
    print_entry("--help", "show this text");
    print_entry("--version", "show the version");
    printf("\nEnvironment:\n%s\n"
           "AFL_PRELOAD, AFL_NO_FORKSRV, AFL_CRASH_EXITCODE and the other variables about the\n"
           "target mean what they mean to afl-fuzz. AFL_TMPDIR or TMPDIR holds the input file.\n"
           "\nExit status:\n%s",
           tool->environment, tool->exit_status);
}

static void read_target_options(struct command *command, const struct tool *tool) {
    struct exec_config *target = &command->target;
    const char *timeout = command->flag['t'];
    target->timeout_ms = tool->timeout_ms && !timeout ? tool->timeout_ms : NO_TIMEOUT_MS;
    target->start_timeout_ms = START_TIMEOUT_MS;
    options_target_environment(target);
    if (timeout && strcmp(timeout, "none") != 0)
        options_target_flag(target, "-t", timeout);
    if (command->flag['m'])
        options_target_flag(target, "-m", command->flag['m']);
    if (command->flag[NET_FLAG])
        options_target_flag(target, "--net", command->flag[NET_FLAG]);
    target->input_path = command->flag['f'];
    target->input_path_fixed = target->input_path;
}

static void take_flag(struct command *command, const struct tool *tool, int letter,
                      const char *word) {
    if (letter == HELP || letter == 'h') {
        print_help(tool);
        exit(letter == 'h'); /* As AFL++ does. */
    }
    if (letter == VERSION) {
        printf("%s (afl-sp) " AFL_SP_VERSION "\n", tool->name);
        exit(0);
    }
    const char *name = optopt > ' ' && optopt < HELP ? (char[]){'-', (char)optopt, 0} : word;
    if (letter == ':')
        die("%.200s needs a value.\n  %s --help lists the flags.", name, tool->name);
    if (letter == '?')
        die("Unknown flag '%.200s'.\n  %s --help lists the flags.", name, tool->name);
    if (strchr(REFUSED_FLAGS, letter))
        die("-%c is not supported: there is no binary-only mode.\n"
            "  Build the target with afl-sp-cc, or use AFL++'s %s.",
            letter, tool->name);
    struct string_list *list = &command->repeated;
    if (letter == tool->repeatable) {
        list->items = xrealloc(list->items, list->count + 1, sizeof *list->items);
        list->items[list->count++] = optarg;
    } else if (command->flag[letter] && optarg) {
        die("%s was given twice.\n  Give it once.",
            letter == NET_FLAG ? "--net" : (char[]){'-', (char)letter, 0});
    }
    command->flag[letter] = optarg ? optarg : "";
}

static void read_flags(struct command *command, const struct tool *tool, int argc, char **argv) {
    char letters[4 * FLAG_LIMIT] = "+:h" COMMON_FLAGS REFUSED_FLAGS;
    struct option names[FLAG_LIMIT] = {
        {.name = "help", .val = HELP},
        {.name = "version", .val = VERSION},
        {.name = "net", .has_arg = required_argument, .val = NET_FLAG},
        {.name = "raw", .val = RAW_FLAG}};
    size_t name_count = 4;
    for (const struct tool_flag *flag = tool->flags; flag->letter; flag++) {
        sprintf(letters + strlen(letters), "%c%s", flag->letter, flag->value ? ":" : "");
        if (flag->name)
            names[name_count++] = (struct option){flag->name, !!flag->value, NULL, flag->letter};
    }
    for (int letter; (letter = getopt_long(argc, argv, letters, names, NULL)) != -1;)
        take_flag(command, tool, letter, argv[optind - 1]);
}

void command_parse(struct command *command, const struct tool *tool, int argc, char **argv) {
    *command = (struct command){0};
    if (argc < 2)
        take_flag(command, tool, 'h', NULL);
    read_flags(command, tool, argc, argv);
    for (const char *letter = tool->required; *letter; letter++)
        if (!command->flag[(int)*letter] || !*command->flag[(int)*letter])
            die("-%c is missing.\n  Usage: %s %s -- TARGET", *letter, tool->name, tool->arguments);
    if (optind == argc && !tool->target_is_optional)
        die("No target was named.\n  Usage: %s %s -- TARGET", tool->name, tool->arguments);
    read_target_options(command, tool);
    command->target.argv = argv + optind;
    command->target.own_argv = argv;
    const char *suffix = command->flag[SUFFIX_FLAG];
    if (suffix && (strchr(suffix, '/') || strlen(suffix) >= SUFFIX_SIZE))
        die("Bad value for --suffix: '%.200s'.\n  Give a short one such as png, or '' for none.",
            suffix);
}

size_t command_count(const struct command *command, int letter, size_t most) {
    if (!command->flag[letter])
        return 1;
    char *end;
    unsigned long count = strtoul(command->flag[letter], &end, 10);
    return *end || count > most ? 0 : count;
}
