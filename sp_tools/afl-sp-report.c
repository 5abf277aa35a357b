/* afl-sp-report: explains what a campaign has found and learnt, while it runs or afterwards. */
#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/version.h"
#include "sp_report/coverage/lcov.h"
#include "sp_report/explain/explain.h"

#include <errno.h>
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHOWN_MAPS 32
#define MAP_LIMIT 256
#define SHOWN_BLOCKERS 10
#define BLOCKER_LIMIT 200
#define SUGGESTED_NAMES 3

static const char usage[] =
    "Usage: afl-sp-report [OPTION]... OUT\n"
    "Explain a campaign: its findings, state machines, coverage and blockers.\n\n"
    "OUT is the folder that afl-fuzz was given with -o, or one instance's folder in it.\n"
    "Instances are summed up. The campaign may still be running.\n\n"
    "Instead of the summary:\n"
    "  --html             write one self-contained page, with graphs and annotated source\n"
    "  --coverage         list the lines that ran, by file and function\n"
    "  --blockers         list the branches never taken that hide the most code\n"
    "  --lcov FILE        write the coverage for genhtml, editors and CI services\n"
    "  --annotations      print the feedbacks that paid as IJON lines, with their places\n"
    "  --inputs DIR       save the shortest input for each value in DIR\n\n"
    "Options:\n"
    "  --variable GLOB    show only the variables whose names match, in full\n"
    "  --all              do not cut lists short\n"
    "  --source DIR       read the source from DIR, not from where it was compiled\n"
    "  -o, --output FILE  write to FILE (default: stdout; for --html on a terminal,\n"
    "                     afl-sp-report.html)\n"
    "  -h, --help         show this text\n"
    "  --version          show the version\n";

/* Each but the first is the value of its flag. */
enum product { SUMMARY, HTML, COVERAGE, BLOCKERS, LCOV, ANNOTATIONS, INPUTS };

struct command {
    struct explain_options explain;
    enum product product;
    const char *product_path; /* Of --lcov or --inputs. */
    const char *output;
};

static bool is_about_coverage(const struct command *command) {
    return command->product == COVERAGE || command->product == BLOCKERS || command->product == LCOV;
}

static void take_flag(struct command *command, int letter, const char *word) {
    switch (letter) {
    case HTML ... INPUTS:
        if (command->product && command->product != (enum product)letter)
            die("--html, --coverage, --blockers, --lcov, --annotations and --inputs exclude each "
                "other.\n  Run once for each.");
        command->product = letter;
        command->product_path = optarg;
        break;
    case 'a':
        command->explain.all = true;
        break;
    case 'v':
        command->explain.pattern = optarg;
        break;
    case 's':
        command->explain.source_dir = optarg;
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

static void check_command(const struct command *command) {
    const char *source = command->explain.source_dir;
    struct stat status;
    if (command->product == LCOV && command->output)
        die("--lcov names its own file.\n  Leave out -o.");
    if (is_about_coverage(command) && command->explain.pattern)
        die("--variable does not apply to --coverage, --blockers or --lcov.\n  Leave it out.");
    if (source && (stat(source, &status) != 0 || !S_ISDIR(status.st_mode)))
        die("'%s' is not a folder.\n  Give --source the top of the target's source.", source);
    if (access(command->explain.dir, R_OK | X_OK) != 0)
        die("Cannot read '%s': %s.\n  Name the folder that afl-fuzz was given with -o.",
            command->explain.dir, strerror(errno));
}

static struct command parse_command(int argc, char **argv) {
    static const struct option flags[] = {
        {"html", no_argument, NULL, HTML},
        {"coverage", no_argument, NULL, COVERAGE},
        {"blockers", no_argument, NULL, BLOCKERS},
        {"lcov", required_argument, NULL, LCOV},
        {"annotations", no_argument, NULL, ANNOTATIONS},
        {"inputs", required_argument, NULL, INPUTS},
        {"variable", required_argument, NULL, 'v'},
        {"all", no_argument, NULL, 'a'},
        {"source", required_argument, NULL, 's'},
        {"output", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {0},
    };
    struct command command = {0};
    for (int letter; (letter = getopt_long(argc, argv, ":ho:", flags, NULL)) != -1;)
        take_flag(&command, letter, argv[optind - 1]);
    if (optind + 1 != argc)
        die("Name one output folder%s.\n  Usage: afl-sp-report [OPTION]... OUT",
            command.product == LCOV ? ", after the file of --lcov" : "");
    command.explain.dir = argv[optind];
    check_command(&command);
    command.explain.html = command.product == HTML;
    if (command.product == LCOV)
        command.output = command.product_path;
    if (command.explain.html && !command.output && isatty(STDOUT_FILENO))
        command.output = "afl-sp-report.html";
    return command;
}

static bool has_instances(const char *dir) {
    struct names instances = {0};
    find_instances(dir, &instances);
    bool found = instances.count;
    names_free(&instances);
    return found;
}

/* The folder itself; or, after a job on a folder of harnesses, one for each. */
static struct names find_campaigns(const struct command *command) {
    const char *dir = command->explain.dir;
    struct names campaigns = {0}, names = {0};
    if (has_instances(dir)) {
        names_add(&campaigns, xstrdup(dir));
        return campaigns;
    }
    dir_list(dir, &names);
    for (size_t i = 0; i < names.count; i++) {
        char *path = xformat("%s/%s", dir, names.items[i]);
        if (has_instances(path))
            names_add(&campaigns, xstrdup(path));
        free(path);
    }
    names_free(&names);
    if (!campaigns.count)
        die("'%s' holds no campaign: there is no fuzzer_stats in it or in its folders.\n"
            "  Name the folder that afl-fuzz was given with -o, once fuzzing has begun.",
            dir);
    if (command->product != LCOV)
        die("'%s' holds a campaign for each of %zu harnesses, and only --lcov takes them "
            "together.\n"
            "  Name one, such as '%s'.",
            dir, campaigns.count, campaigns.items[0]);
    return campaigns;
}

static struct findings *load_findings(const struct command *command) {
    const struct explain_options *options = &command->explain;
    struct findings_request request = {.whole_inputs = command->product == INPUTS};
    if (options->html)
        request.map_limit = options->all || options->pattern ? MAP_LIMIT : SHOWN_MAPS;
    return findings_load(options->dir, &request);
}

/* On stderr, since stdout may be a page or source code. */
static void note_unmatched(const struct findings *findings, const char *pattern) {
    char *similar = NULL;
    for (size_t i = 0, count = 0; i < findings->variables.count; i++) {
        const struct found_variable *variable = findings->variables.items[i];
        if (variable_matches(variable, pattern)) {
            free(similar);
            return;
        }
        if (strcasestr(variable->name, pattern) && count++ < SUGGESTED_NAMES)
            append_text(&similar, ", ", variable->name);
    }
    char *text =
        xformat("[!] --variable '%.200s' matches none of the %zu variables that were "
                "traced. %s%s.\n",
                pattern, findings->variables.count,
                similar ? "Similar names: " : "A field is named type.field; --all lists them",
                similar ? similar : "");
    make_loggable(text);
    fputs(text, stderr);
    free(text);
    free(similar);
}

static struct survey *load_survey(const struct command *command, const char *dir) {
    struct names instances = {0};
    find_instances(dir, &instances);
    struct survey *survey =
        survey_load(&instances, command->explain.all ? BLOCKER_LIMIT : SHOWN_BLOCKERS);
    names_free(&instances);
    if (is_about_coverage(command) && !survey->file_count)
        die("'%s' holds no coverage of the source.\n  %s", dir,
            survey->remarks.count ? survey->remarks.items[0]
                                  : "Build the target with this afl-sp-cc, and fuzz it again.");
    return survey;
}

static void write_product(FILE *out, const struct command *command, const struct findings *findings,
                          const struct survey *survey) {
    const struct explain_options *options = &command->explain;
    if (command->product == COVERAGE)
        explain_coverage(out, survey);
    else if (command->product == BLOCKERS)
        explain_blockers(out, survey, options->source_dir);
    else if (command->product == ANNOTATIONS)
        explain_annotations(out, findings, options->pattern);
    else if (command->product == INPUTS)
        fprintf(out, "Saved %zu inputs.\n",
                explain_inputs(command->product_path, findings, options->pattern));
    else
        explain(out, findings, survey, options);
}

static FILE *open_output(const struct command *command) {
    return command->output ? fopen(command->output, "w") : stdout;
}

/* Returns the exit status. `out` may be NULL, if it could not be opened. */
static int close_output(const struct command *command, FILE *out) {
    if (!out || ferror(out) || (command->output ? fclose(out) : fflush(out)) != 0) {
        fprintf(stderr,
                "Cannot write '%s': %s.\n  Name a file in a folder that exists and has room.\n",
                command->output ? command->output : "stdout", strerror(errno));
        return 1;
    }
    if (command->output)
        note("Wrote '%s'.", command->output);
    return 0;
}

/* Readers of a tracefile add up the records that it has for one file. */
static int write_tracefile(const struct command *command, const struct names *campaigns) {
    struct survey **surveys = xcalloc(campaigns->count, sizeof(void *));
    for (size_t i = 0; i < campaigns->count; i++) {
        surveys[i] = load_survey(command, campaigns->items[i]);
        for (size_t k = 0; k < surveys[i]->remarks.count; k++)
            note("%s: %s", campaigns->items[i], surveys[i]->remarks.items[k]);
    }
    FILE *out = open_output(command);
    for (size_t i = 0; i < campaigns->count; i++) {
        if (out)
            lcov_write(out, surveys[i]);
        survey_free(surveys[i]);
    }
    free(surveys);
    return close_output(command, out);
}

static int write_report(const struct command *command) {
    const char *pattern = command->explain.pattern;
    struct findings *findings = load_findings(command);
    bool shows_coverage = command->product != ANNOTATIONS && command->product != INPUTS && !pattern;
    struct survey *survey = shows_coverage ? load_survey(command, command->explain.dir) : NULL;
    if (pattern)
        note_unmatched(findings, pattern);
    FILE *out = open_output(command);
    if (out)
        write_product(out, command, findings, survey);
    int status = close_output(command, out);
    survey_free(survey);
    findings_free(findings);
    return status;
}

int main(int argc, char **argv) {
    struct command command = parse_command(argc, argv);
    struct names campaigns = find_campaigns(&command);
    int status =
        command.product == LCOV ? write_tracefile(&command, &campaigns) : write_report(&command);
    names_free(&campaigns);
    return status;
}
