/* afl-sp-report: explains what a campaign has learnt, while it runs or afterwards. */
#include "sp_base/fail.h"
#include "sp_base/version.h"
#include "sp_report/explain/explain.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define SHOWN_MAPS 9
#define MAP_LIMIT 256

static const char usage[] =
    "Usage: afl-sp-report [OPTION]... OUT\n"
    "Explain what afl-fuzz has learnt: variables, values, feedbacks and crashes.\n\n"
    "OUT is the folder that afl-fuzz was given with -o, or one instance's folder in it.\n"
    "Instances are summed up. The campaign may still be running.\n\n"
    "Options:\n"
    "  --html             write one self-contained page, with charts, graphs and heat maps\n"
    "  --annotations      print the feedbacks that paid as IJON lines, with their places\n"
    "  --inputs DIR       save the shortest input for each value in DIR\n"
    "  --variable GLOB    show only the variables whose names match, in full\n"
    "  --all              show every variable, value and feedback\n"
    "  -o, --output FILE  write to FILE (default: stdout; for --html on a terminal,\n"
    "                     afl-sp-report.html)\n"
    "  -h, --help         show this text\n"
    "  --version          show the version\n";

struct command {
    struct explain_options explain;
    bool annotations;
    const char *inputs, *output;
};

static void take_flag(struct command *command, int letter, const char *word) {
    switch (letter) {
    case 'H':
        command->explain.html = true;
        break;
    case 'A':
        command->annotations = true;
        break;
    case 'a':
        command->explain.all = true;
        break;
    case 'v':
        command->explain.pattern = optarg;
        break;
    case 'i':
        command->inputs = optarg;
        break;
    case 'o':
        command->output = optarg;
        break;
    case 'h':
    case 'V':
        fputs(letter == 'h' ? usage : "afl-sp-report (afl-sp) " AFL_SP_VERSION "\n", stdout);
        exit(0);
    default:
        die("'%.200s' %s.\n  afl-sp-report --help lists the flags.", word,
            letter == ':' ? "needs a value" : "is not a known flag");
    }
}

static struct command parse_command(int argc, char **argv) {
    static const struct option flags[] = {
        {"html", no_argument, NULL, 'H'},
        {"annotations", no_argument, NULL, 'A'},
        {"inputs", required_argument, NULL, 'i'},
        {"variable", required_argument, NULL, 'v'},
        {"all", no_argument, NULL, 'a'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct command command = {0};
    for (int letter; (letter = getopt_long(argc, argv, ":ho:", flags, NULL)) != -1;)
        take_flag(&command, letter, argv[optind - 1]);
    if (optind + 1 != argc)
        die("Name one output folder.\n  Usage: afl-sp-report [--html] [-o FILE] OUT");
    if (command.explain.html + command.annotations + (command.inputs != NULL) > 1)
        die("--html, --annotations and --inputs exclude each other.\n  Run once for each.");
    if (command.explain.html && !command.output && isatty(STDOUT_FILENO))
        command.output = "afl-sp-report.html";
    command.explain.dir = argv[optind];
    return command;
}

static void write_report(const struct command *command, const struct findings *findings) {
    FILE *out = command->output ? fopen(command->output, "w") : stdout;
    if (out && command->inputs)
        fprintf(out, "Saved %zu inputs.\n",
                explain_inputs(command->inputs, findings, command->explain.pattern));
    else if (out && command->annotations)
        explain_annotations(out, findings);
    else if (out)
        explain(out, findings, &command->explain);
    if (!out || ferror(out) || (command->output ? fclose(out) : fflush(out)) != 0) {
        fprintf(stderr,
                "Cannot write '%s': %s.\n  Give -o a file in a folder that exists and has room.\n",
                command->output ? command->output : "stdout", strerror(errno));
        exit(1);
    }
    if (command->output)
        note("Wrote '%s'.", command->output);
}

int main(int argc, char **argv) {
    struct command command = parse_command(argc, argv);
    const char *dir = command.explain.dir;
    if (access(dir, R_OK | X_OK) != 0)
        die("Cannot read '%s': %s.\n  Name the folder that afl-fuzz was given with -o.", dir,
            strerror(errno));
    bool in_full = command.explain.all || command.explain.pattern;
    struct findings *findings =
        findings_load(dir, &(struct findings_request){.whole_inputs = command.inputs != NULL,
                                                      .map_limit = !command.explain.html ? 0
                                                                   : in_full             ? MAP_LIMIT
                                                                             : SHOWN_MAPS});
    if (!findings->instances.count)
        die("'%s' holds no campaign: there is no fuzzer_stats in it or in its folders.\n"
            "  Name the folder that afl-fuzz was given with -o, once fuzzing has begun.",
            dir);
    write_report(&command, findings);
    findings_free(findings);
    return 0;
}
