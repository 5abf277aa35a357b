#include "sp_engine/options/options.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/change/diff.h"
#include "sp_engine/options/aflnet.h"
#include "sp_engine/options/help.h"
#include "sp_engine/options/spelling.h"
#include "sp_engine/options/table.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_MAX_SIZE (1 << 20)
#define NOT_GIVEN UINT_MAX
#define SEE_USAGE "afl-fuzz -h lists the flags."

struct reader {
    struct options *options;
    struct options_reading result;
    char *ignored; /* The names met so far that have no effect, each after a space. */
};

static const struct options defaults = {
    .hang_timeout_ms = 1000,
    .mutation = {.min_size = 1},
    .inference = {.kinds = ALL_FEEDBACK_KINDS, .max_queue_percent = -1, .memory_limit = 256 << 20},
    .output = {.stats_interval_ms = 2000},
    .fail_on = NOT_GIVEN,
    .jobs = 1,
    .cpu = -1,
};

static bool reading(const struct reader *reader) {
    return !reader->result.error && reader->result.request == OPTIONS_FUZZ;
}

/* Takes over the text. Only the first error is told. */
static void refuse(struct reader *reader, char *text) {
    if (reader->result.error)
        free(text);
    else
        reader->result.error = text;
}

static const struct option_def *find(const char *name) {
    for (size_t i = 0; i < option_count; i++)
        if (option_table[i].name && fnmatch(option_table[i].name, name, 0) == 0)
            return &option_table[i];
    return NULL;
}

static void apply(struct reader *reader, const struct option_def *def, const char *text) {
    if (reading(reader))
        reader->result.request = def->request;
    if (def->effect == OPTION_REFUSED) {
        const struct option_def *explained = def;
        while (!explained->help)
            explained--;
        refuse(reader, xformat("%s is not supported: %s.", def->name, explained->help));
    } else if (def->effect == OPTION_IGNORED) {
        append_text(&reader->ignored, " ", def->name);
    } else if (def->parse) {
        char *expected = def->parse(def, text, reader->options);
        if (expected)
            refuse(reader,
                   xformat("Bad value '%.200s' for %s.\n    Give %s.", text, def->name, expected));
        free(expected);
    }
}

static void read_environment(struct reader *reader, char *const *environment) {
    for (; *environment && reading(reader); environment++) {
        const char *value = strchr(*environment, '=');
        if (!value || !value[1] || **environment == '-')
            continue;
        char *name = must(strndup(*environment, (size_t)(value - *environment)));
        const struct option_def *def = find(name);
        char *mistake = def ? NULL : spelling_note(name);
        if (def)
            apply(reader, def, value + 1);
        else if (mistake)
            names_add(&reader->result.notes, mistake);
        free(name);
    }
    if (reader->options->no_unknown_name_note)
        names_free(&reader->result.notes);
}

/* Applies one flag. `glued` is the rest of its word. Returns whether it took a value. */
static bool read_flag(struct reader *reader, const char *name, const char *glued, char ***words) {
    const struct option_def *def = find(name);
    if (!def) {
        refuse(reader, xformat("Unknown flag '%.200s'.\n    " SEE_USAGE, name));
    } else if (!def->value) {
        apply(reader, def, "");
    } else if (*glued || **words) {
        apply(reader, def, *glued ? glued : *(*words)++);
        return true;
    } else {
        refuse(reader, xformat("%s needs a value: %s %s.", name, name, def->value));
    }
    return false;
}

static void read_long_flag(struct reader *reader, const char *word, char ***words) {
    size_t length = strcspn(word, "=");
    char *name = must(strndup(word, length));
    const struct option_def *def = find(name);
    if (word[length] && def && def->value)
        apply(reader, def, word + length + 1);
    else
        read_flag(reader, word, "", words);
    free(name);
}

/* getopt() is of no use here: it keeps global state and wants a second table.
 * Returns the words after the flags. */
static char **read_flags(struct reader *reader, char **words) {
    while (reader->result.request == OPTIONS_FUZZ && *words) {
        bool is_flag = (*words)[0] == '-' && (*words)[1];
        if (!is_flag && !reader->result.error)
            break;
        const char *word = *words++;
        if (!is_flag) /* Perhaps the value of an unknown flag. */
            continue;
        if (strcmp(word, "--") == 0)
            break;
        if (word[1] == '-') {
            read_long_flag(reader, word, &words);
            continue;
        }
        for (word++; *word && reader->result.request == OPTIONS_FUZZ; word++)
            if (read_flag(reader, (char[]){'-', *word, 0}, word + 1, &words) ||
                reader->result.error)
                break;
    }
    return words;
}

static size_t max_size_of(const struct options *options) {
    return options->mutation.max_size ? options->mutation.max_size : DEFAULT_MAX_SIZE;
}

static const char *conflict_in(const struct options *options) {
    bool blind = options->target.uninstrumented;
    if (!options->seeds.dirs.count && !options->seeds.must_resume && !options->ci)
        return "No seeds were named.\n    Give -i and a folder of inputs, or -i - to resume.";
    if (!options->output.dir)
        return "No output folder was named.\n    Give -o and a folder, which need not exist.";
    if (!options->target.argv[0])
        return "No target was named.\n    Put it last: afl-fuzz -i seeds -o out -- ./target";
    if (blind && (options->output.id || options->jobs > 1 || options->explore_crashes))
        return "-n sees no coverage, which -M, -S, -j and -C need.\n"
               "    Leave them out, or build the target with afl-sp-cc and leave out -n.";
    if (options->jobs > 1 && options->target.input_path)
        return "With -j and -f, all instances would write one input file.\n"
               "    Use @@ (and -e for a suffix), or start each with its own -S and -f.";
    if (options->sanitizer_builds.count && (blind || options->explore_crashes))
        return "-w chooses among the inputs that run well, by their coverage, so it cannot go with "
               "-n or -C.\n    Give the sanitizer build as the target.";
    if (options->ci && options->explore_crashes)
        return "--ci stops at the first crash, while -C starts from one.\n    Leave one out.";
    if (!options->ci && options->fail_on != NOT_GIVEN)
        return "--fail-on chooses what fails a CI job.\n    Add --ci, or leave it out.";
    if (options->mutation.min_size > max_size_of(options))
        return "The least input length (-g) is above the greatest (-G).\n    Raise -G or lower -g.";
    return NULL;
}

void options_set_max_size(struct options *options, size_t size) {
    options->mutation.max_size = MIN(MAX(size, options->mutation.min_size), find("-G")->max);
    options->target.max_input_size = MAX(options->mutation.max_size, DEFAULT_MAX_SIZE);
}

static void make_sanitizer_commands(struct options *options) {
    size_t words = 0;
    while (options->target.argv[words++])
        continue;
    options->sanitizer_commands = xcalloc(options->sanitizer_builds.count + 1, sizeof(char **));
    for (size_t i = 0; i < options->sanitizer_builds.count; i++) {
        options->sanitizer_commands[i] = xmemdup(options->target.argv, words * sizeof(char *));
        options->sanitizer_commands[i][0] = (char *)options->sanitizer_builds.items[i];
    }
}

/* Fills in what follows from the rest. */
static void complete(struct options *options) {
    if (options->fail_on == NOT_GIVEN)
        options->fail_on = options->ci ? ALL_FINDING_CLASSES & ~(1U << CLASS_HANG) : 0;
    if (options->ci)
        options->seeds.auto_resume = options->seeds.crashes_are_finds = options->no_ui = true;
    options->target.checks = options->ci;
    make_sanitizer_commands(options);
    options->target.own_argv = options->output.command_line;
    if (!options->output.id && !options->target.uninstrumented)
        options->output.id = xstrdup("default");
    if (!options->output.banner)
        options->output.banner = basename(options->target.argv[0]);
    options->mutation.min_size = MAX(options->mutation.min_size, 1);
    options->target.input_path_fixed = options->target.input_path != NULL;
    options->mutation.has_max_size = options->mutation.max_size;
    options_set_max_size(options, max_size_of(options));
}

struct options_reading options_read(struct options *options, int argc, char **argv,
                                    char *const *environment) {
    *options = defaults;
    options->output.command_line = argv;
    if (argc < 2)
        return (struct options_reading){.request = OPTIONS_USAGE};
    char *advice = aflnet_advice(argv);
    if (advice) {
        options->target.argv = argv + argc;
        return (struct options_reading){.error = advice};
    }

    /* A flag beats a variable, and a bad variable must not keep the help from showing. */
    struct reader reader = {.options = options};
    read_environment(&reader, environment);
    char *bad_variable = reader.result.error;
    reader.result.error = NULL;
    options->target.argv = read_flags(&reader, argv + 1);
    if (reading(&reader))
        reader.result.error = bad_variable;
    else
        free(bad_variable);

    const char *conflict = reading(&reader) ? conflict_in(options) : NULL;
    if (conflict)
        reader.result.error = xstrdup(conflict);
    if (reading(&reader))
        complete(options);
    if (reader.ignored && !options->quiet)
        names_add(&reader.result.notes,
                  xformat("Accepted, with no effect in afl-sp: %s", reader.ignored));
    free(reader.ignored);
    return reader.result;
}

char *options_parse(struct options *options, int argc, char **argv) {
    struct options_reading result = options_read(options, argc, argv, environ);
    if (result.request != OPTIONS_FUZZ) {
        help_print(result.request);
        exit(result.request == OPTIONS_USAGE); /* As AFL++ does. */
    }
    for (size_t i = 0; i < result.notes.count && !result.error; i++)
        note("%s", result.notes.items[i]);
    names_free(&result.notes);
    return result.error;
}

char *options_load_change(struct options *options) {
    if (!options->diff_path)
        return NULL;
    char *cause = NULL, *error = NULL;
    options->change = diff_load(options->diff_path, &cause);
    if (!options->change)
        error = xformat("Cannot use the diff '%.200s': %s", options->diff_path, cause);
    else if (!options->change->file_count)
        note("The diff '%s' changes no line, so the whole target is fuzzed as usual.",
             options->diff_path);
    free(cause);
    return error;
}

uint32_t options_hang_timeout_ms(const struct options *options) {
    return MAX(options->target.timeout_ms, options->hang_timeout_ms);
}

/* The plain build is the one that is held to libFuzzer's rules. */
struct exec_config options_sanitizer_target(const struct options *options, size_t index,
                                            const struct exec_config *target) {
    struct exec_config config = *target;
    config.argv = options->sanitizer_commands[index];
    config.borrows_input_file = true;
    config.checks = false;
    config.memory_limit = 0;
    return config;
}

void options_target_flag(struct exec_config *target, const char *flag, const char *value) {
    struct options options = {.target = *target};
    struct reader reader = {.options = &options};
    apply(&reader, find(flag), value);
    if (reader.result.error)
        die("%s", reader.result.error);
    *target = options.target;
}

void options_target_environment(struct exec_config *target) {
    for (const struct option_def *def = option_table; def < option_table + option_count; def++) {
        bool about_target =
            def->size && def->offset - offsetof(struct options, target) < sizeof *target;
        const char *value = about_target && def->name[0] != '-' ? getenv(def->name) : NULL;
        if (value && *value)
            options_target_flag(target, def->name, value);
    }
}

static void free_list(struct string_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free((char *)list->items[i]);
    free(list->items);
}

void options_free(struct options *options) {
    for (char ***command = options->sanitizer_commands; command && *command; command++)
        free(*command);
    free(options->sanitizer_commands);
    free_list(&options->sanitizer_builds);
    free_list(&options->seeds.dirs);
    free_list(&options->mutation.dictionaries);
    free_list(&options->sync.foreign_dirs);
    free_list(&options->inference.include);
    free_list(&options->inference.exclude);
    free((char *)options->output.id);
    diff_free(options->change);
}
