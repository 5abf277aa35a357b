#include "sp_engine/options/help.h"

#include "sp_base/version.h"
#include "sp_engine/options/table.h"

#include <stdio.h>
#include <string.h>

#define HELP_COLUMN 20
#define PAGE_WIDTH 80
#define SYNOPSIS "[options] -i seeds -o out -- target [arguments]"

/* cargo-afl takes the word after "afl-fuzz++" for the version. */
#define VERSION_LINE "afl-sp " AFL_SP_VERSION ", with the interface of afl-fuzz++4.22a"

/* The entry after `def` and its other names. */
static const struct option_def *after_aliases(const struct option_def *def) {
    do
        def++;
    while (def < option_table + option_count && !def->help);
    return def;
}

static void spell(char *text, size_t room, const struct option_def *def) {
    const char *joint = def->name[0] == '-' ? " " : "=";
    snprintf(text, room, "%s%s%s", def->name, def->value ? joint : "",
             def->value ? def->value : "");
}

/* Prints a word, on a new line at `indent` if it would not fit. Returns the column. */
static int put_word(int column, int indent, const char *word, int length) {
    if (column > indent && column + 1 + length >= PAGE_WIDTH) {
        putchar('\n');
        column = 0;
    }
    return column + printf("%*s%.*s", column < indent ? indent - column : 1, "", length, word);
}

static void print_entry(const struct option_def *def) {
    int column = 0;
    for (const struct option_def *alias = def; alias < after_aliases(def); alias++) {
        char name[96];
        spell(name, sizeof name, alias);
        column += alias == def ? 0 : printf(",");
        column = put_word(column, 2, name, (int)strlen(name));
    }
    if (column > HELP_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    for (const char *word = def->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        column = put_word(column, HELP_COLUMN, word, length);
        word += length;
    }
    putchar('\n');
}

static bool heads_variables(const struct option_def *def) {
    return def->effect == OPTION_HEADING && def[1].name[0] != '-';
}

static void print_help(bool with_variables) {
    puts(VERSION_LINE "\n\nUsage: afl-fuzz " SYNOPSIS);
    for (const struct option_def *def = option_table; def < option_table + option_count;
         def = after_aliases(def)) {
        if (heads_variables(def) && !with_variables) {
            puts("\nafl-fuzz --help also lists the environment variables.");
            return;
        }
        if (def->effect == OPTION_HEADING)
            printf("\n%s:\n", def->help);
        else
            print_entry(def);
    }
}

static void put_roff(const char *text) {
    for (; *text; text++)
        if (*text == '-' || *text == '\'')
            fputs(*text == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*text);
}

static void print_manual_entry(const struct option_def *def) {
    fputs(".TP\n", stdout);
    for (const struct option_def *alias = def; alias < after_aliases(def); alias++) {
        char name[96];
        spell(name, sizeof name, alias);
        fputs(alias == def ? "\\fB" : ", \\fB", stdout);
        put_roff(name);
        fputs("\\fR", stdout);
    }
    putchar('\n');
    put_roff(def->help);
    putchar('\n');
}

static void print_manual(void) {
    puts(".TH AFL\\-SP\\-FUZZ 1 \"\" \"afl\\-sp " AFL_SP_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nafl\\-sp\\-fuzz \\- fuzz a program, steering by its state variables\n"
         ".SH SYNOPSIS\n.B afl\\-fuzz");
    put_roff(SYNOPSIS);
    puts("\n.SH DESCRIPTION\n"
         "Runs the target on generated inputs, and keeps those that reach new code or new states,\n"
         "crash or hang. The target gets each input on stdin, in the file whose path replaces\n"
         ".B @@\nin its arguments, or through\n.BR LLVMFuzzerTestOneInput .\n"
         "State variables are found in a target built by\n.BR afl\\-sp\\-cc (1);\n"
         "one built by AFL or AFL++ is fuzzed by edge coverage alone.\n"
         ".B afl\\-fuzz\nand\n.B afl\\-sp\\-fuzz\nare the same program.\n.SH OPTIONS");
    bool in_variables = false;
    for (const struct option_def *def = option_table; def < option_table + option_count;
         def = after_aliases(def)) {
        if (heads_variables(def) && !in_variables) {
            puts(".SH ENVIRONMENT\nA switch is on when it is set and not empty, even to 0.");
            in_variables = true;
        }
        if (def->effect == OPTION_HEADING)
            printf(".SS %s\n", def->help);
        else
            print_manual_entry(def);
    }
    puts(".SH EXIT STATUS\n0 after any orderly stop, crashes found or not; 1 if it could not run;\n"
         "2 for a confirmed crash under\n.BR \\-\\-ci .\n"
         ".SH SEE ALSO\n.BR afl\\-sp\\-cc (1),\n.BR afl\\-sp\\-report (1)");
}

void help_print(enum options_request request) {
    if (request == OPTIONS_VERSION)
        puts(VERSION_LINE);
    else if (request == OPTIONS_MANUAL)
        print_manual();
    else
        print_help(request == OPTIONS_HELP);
}
