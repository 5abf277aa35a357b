#include "sp_report/ci/fates.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_base/fail.h"

#include <stdio.h>
#include <string.h>

#define NAMED_FILES 5
#define LOGGED_FILES 10
#define ABRIDGED_RANGES 20

static const struct {
    const char *topic, *words;
} remark_texts[FATE_NOT_RUN] = {
    [FATE_NOT_BUILT] = {"files without code",
                        "Changed lines in files that give no target any code, such as documents, "
                        "headers of macros and what is not built"},
    [FATE_NO_CODE] = {"lines without code",
                      "Changed lines without code of their own, as in comments, declarations and "
                      "macros"},
    [FATE_UNKNOWN] = {"lines of unknown fate", "Changed lines that may or may not have run"},
};

static char *ranges_of(const struct file_version *version, const uint8_t *fates,
                       enum line_fate fate) {
    const struct changed_line *lines = version->lines;
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    for (size_t first = 0, count = 0; first < version->line_count; first++) {
        if (fates[first] != fate)
            continue;
        size_t last = first;
        for (size_t i = first + 1;
             i < version->line_count && lines[i].number == lines[i - 1].number + 1 &&
             (fates[i] == fate || fates[i] == FATE_NO_CODE);
             i++)
            last = fates[i] == fate ? i : last;
        fprintf(out, "%s%u", count++ ? ", " : "", lines[first].number);
        if (last > first)
            fprintf(out, "-%u", lines[last].number);
        first = last;
    }
    fclose(out);
    return must(text);
}

static struct file_fates describe_file(const struct change *change,
                                       const struct changed_file *changed) {
    const uint8_t *fates = change->fates + changed->first_fate;
    struct file_fates file = {.path = escape_to_line(changed->after.path)};
    for (size_t i = 0; i < changed->after.line_count; i++)
        file.counts[fates[i]]++;
    for (int fate = 0; fate < FATES; fate++)
        file.ranges[fate] = file.counts[fate] ? ranges_of(&changed->after, fates, fate) : NULL;
    return file;
}

static size_t code_lines(const size_t counts[FATES]) {
    return counts[FATE_RAN] + counts[FATE_NOT_RUN] + counts[FATE_UNKNOWN];
}

static int compare_files(const void *one, const void *other) {
    const struct file_fates *a = one, *b = other;
    int order = ORDER(!code_lines(a->counts), !code_lines(b->counts));
    order = order ? order : ORDER(b->counts[FATE_NOT_RUN], a->counts[FATE_NOT_RUN]);
    return order ? order : strcmp(a->path, b->path);
}

static void add_remark(struct fates *fates, enum line_fate fate, size_t lines) {
    char *places = NULL;
    size_t count = 0;
    for (size_t i = 0; i < fates->file_count; i++)
        if (fates->files[i].counts[fate] && ++count <= NAMED_FILES)
            append_text(&places, ", ", fates->files[i].path);
    char *more = xformat("and %zu more", count - NAMED_FILES);
    if (count > NAMED_FILES)
        append_text(&places, " ", more);
    free(more);
    fates->remarks[fates->remark_count++] = (struct fates_remark){
        remark_texts[fate].topic, xformat("%s: %zu", remark_texts[fate].words, lines), places};
}

static char *headline_of(const struct change *change, const size_t totals[FATES]) {
    if (!change->fate_count)
        return xstrdup(change->file_count ? "The diff only deletes files, so it has no line to run."
                                          : "The diff changes no line.");
    if (totals[FATE_NOT_BUILT] == change->fate_count)
        return xstrdup("No changed line ran: no target has code from these files. Changed macros "
                       "and types are not followed to their uses. If a function has changed, check "
                       "that afl-sp-cc built it from this source.");
    if (!code_lines(totals))
        return xstrdup("No changed line ran: none has code of its own in a target that ran.");
    return xformat("Changed lines with code: %zu, of which %zu ran and %zu did not.",
                   code_lines(totals), totals[FATE_RAN], totals[FATE_NOT_RUN]);
}

static void free_file(struct file_fates *file) {
    free(file->path);
    for (int fate = 0; fate < FATES; fate++)
        free(file->ranges[fate]);
}

struct fates fates_describe(const struct change *change, uint64_t executions) {
    /* The fates are then as they began, which says nothing of what is built. */
    if (change->fate_count && !executions)
        return (struct fates){
            .headline = xformat("The changed lines (%zu) were not run, as far as is known: the job "
                                "ended before it had recorded a run.",
                                change->fate_count)};
    struct fates fates = {.files = xcalloc(change->file_count + 1, sizeof *fates.files)};
    size_t totals[FATES] = {0};
    for (size_t i = 0; i < change->fate_count; i++)
        totals[change->fates[i]]++;
    for (size_t i = 0; i < change->file_count; i++)
        if (change->files[i].after.line_count)
            fates.files[fates.file_count++] = describe_file(change, &change->files[i]);
    qsort(fates.files, fates.file_count, sizeof *fates.files, compare_files);
    fates.headline = headline_of(change, totals);
    for (int fate = FATE_UNKNOWN; fate >= 0; fate--)
        if (totals[fate])
            add_remark(&fates, fate, totals[fate]);
    while (fates.file_count && !code_lines(fates.files[fates.file_count - 1].counts))
        free_file(&fates.files[--fates.file_count]);
    return fates;
}

void fates_free(struct fates *fates) {
    for (size_t i = 0; i < fates->file_count; i++)
        free_file(&fates->files[i]);
    for (size_t i = 0; i < fates->remark_count; i++) {
        free(fates->remarks[i].sentence);
        free(fates->remarks[i].places);
    }
    free(fates->files);
    free(fates->headline);
}

char *fates_abridge(const char *ranges) {
    const char *end = ranges;
    for (int i = 0; end && i < ABRIDGED_RANGES; i++)
        end = strchr(end + 1, ',');
    return end ? xformat("%.*s and more", (int)(end - ranges), ranges) : xstrdup(ranges);
}

/* Takes over the text. */
static void print_line(const char *start, char *text) {
    make_loggable(text);
    printf("%s%s\n", start, text);
    free(text);
}

/* Each line begins with our own words, so that no path can begin one. */
static void print_files(const struct fates *fates, enum line_fate fate, const char *start) {
    size_t count = 0;
    for (size_t i = 0; i < fates->file_count; i++) {
        if (!fates->files[i].counts[fate] || ++count > LOGGED_FILES)
            continue;
        char *ranges = fates_abridge(fates->files[i].ranges[fate]);
        print_line(start, xformat("%s: %s", fates->files[i].path, ranges));
        free(ranges);
    }
    if (count > LOGGED_FILES)
        print_line(start, xformat("lines in %zu more files", count - LOGGED_FILES));
}

void fates_print(const struct change *change, uint64_t executions) {
    if (!change)
        return;
    struct fates fates = fates_describe(change, executions);
    printf("[*] %s\n", fates.headline);
    print_files(&fates, FATE_NOT_RUN, "    Not run: ");
    print_files(&fates, FATE_RAN, "    Ran:     ");
    for (size_t i = 0; i < fates.remark_count; i++)
        print_line("    ",
                   xformat("%s, in %s", fates.remarks[i].sentence, fates.remarks[i].places));
    fflush(stdout);
    fates_free(&fates);
}
