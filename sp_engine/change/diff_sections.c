/* Whatever stands between the sections, such as a commit's message, is passed over. Only a hunk's
 * counts tell where it ends, since a removed line can look like a header or a mail's signature. */
#include "sp_engine/change/diff_sections.h"

#include "sp_base/alloc.h"
#include "sp_engine/change/diff_names.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define LAST_LINE_NUMBER 1000000000
#define MAKE_AGAIN "Make it again, and do not edit it: git diff BASE HEAD > pr.diff"

/* text_decode() is of no use here: a lone CR or a NUL in a changed line is content. */
struct parser {
    char *rest, *end;
    char *line; /* NULL at the end. */
    size_t number;
    struct sections *sections;
    char *error;
    bool saw_text, saw_diff, in_mail;
    size_t stat_line;
};

/* Drops colour escapes, and the CR or spaces that an editor may have left at the end. */
static void tidy(char *line) {
    char *out = line;
    for (const char *at = line; *at;) {
        size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;:") : 0;
        if (length && at[length] == 'm')
            at += length + 1;
        else
            *out++ = *at++;
    }
    while (out > line && (out[-1] == '\r' || out[-1] == ' '))
        out--;
    *out = 0;
}

/* What follows `start` in the line, or NULL. */
static char *after(char *line, const char *start) {
    return line && strncmp(line, start, strlen(start)) == 0 ? line + strlen(start) : NULL;
}

static void advance(struct parser *parser) {
    char *line = parser->line = parser->rest < parser->end && !parser->error ? parser->rest : NULL;
    if (!line)
        return;
    char *newline = memchr(line, '\n', (size_t)(parser->end - line));
    parser->rest = newline ? newline + 1 : parser->end;
    if (newline)
        *newline = 0;
    parser->number++;
    tidy(line);
    if (after(line, UTF8_MARK))
        parser->line += strlen(UTF8_MARK);
}

/* Ends the parsing. */
static void refuse(struct parser *parser, size_t number, const char *cause, const char *cure) {
    if (!parser->error)
        parser->error = xformat("line %zu: %s.\n    %s", number, cause, cure);
    parser->line = NULL;
}

static bool matches(const char *line, const char *pattern) {
    return line && fnmatch(pattern, line, 0) == 0;
}

static bool read_number(char **at, const char *lead, uint32_t *number) {
    const char *digits = after(*at, lead);
    if (!digits || !isdigit((unsigned char)*digits))
        return false;
    unsigned long long value = strtoull(digits, at, 10);
    *number = (uint32_t)value;
    return value <= LAST_LINE_NUMBER;
}

/* "@@ -start,count +start,count @@", where a count of 1 may be left out. */
static bool read_ranges(char *at, struct edit *hunk) {
    for (int side = 0; side < SIDES; side++) {
        hunk->count[side] = 1;
        if (!read_number(&at, side == SIDE_BEFORE ? "@@ -" : " +", &hunk->start[side]))
            return false;
        if (*at == ',' && !read_number(&at, ",", &hunk->count[side]))
            return false;
        /* An empty range is given by the line before it. */
        hunk->start[side] += !hunk->count[side];
        if (!hunk->start[side])
            return false;
    }
    return after(at, " @@");
}

/* Notes that the next line of `side` is changed. Returns false if that goes back in the file. */
static bool add_line(struct section *section, const uint32_t next[SIDES], enum side side) {
    struct edit *last = section->edit_count ? &section->edits[section->edit_count - 1] : NULL;
    bool continues = last;
    for (int i = 0; last && i < SIDES; i++) {
        if (next[i] < last->start[i] + last->count[i])
            return false;
        continues &= next[i] == last->start[i] + last->count[i];
    }
    if (!continues) {
        section->edits =
            grow(section->edits, &section->edit_capacity, section->edit_count + 1, sizeof *last);
        last = &section->edits[section->edit_count++];
        *last = (struct edit){.start = {next[SIDE_BEFORE], next[SIDE_AFTER]}};
    }
    last->count[side]++;
    return true;
}

/* Takes one line off what is `left` of a hunk. Returns NULL, or what is wrong. */
static const char *take_line(struct section *section, struct edit *left, char mark) {
    /* Editors and mailers strip the space of an empty line. */
    bool is_context = mark == ' ' || !mark;
    bool is_in[SIDES] = {is_context || mark == '-', is_context || mark == '+'};
    if (!is_in[SIDE_BEFORE] && !is_in[SIDE_AFTER])
        return mark == '\\' ? NULL
                            : "a line of the hunk above begins with none of '+', '-' and ' '";
    for (int side = 0; side < SIDES; side++)
        if (is_in[side] && !left->count[side])
            return "the hunk above does not have the lines that its @@ line counts";
    if (!is_context && !add_line(section, left->start, mark == '+' ? SIDE_AFTER : SIDE_BEFORE))
        return "this hunk does not come after the one before it";
    for (int side = 0; side < SIDES; side++) {
        left->start[side] += is_in[side];
        left->count[side] -= is_in[side];
    }
    return NULL;
}

static void read_hunk(struct parser *parser, struct section *section) {
    size_t first = parser->number;
    struct edit left;
    if (!read_ranges(parser->line, &left)) {
        refuse(parser, first, "a hunk should begin here, such as @@ -1,3 +1,4 @@", MAKE_AGAIN);
        return;
    }
    bool changes = false;
    for (advance(parser); parser->line && (left.count[SIDE_BEFORE] || left.count[SIDE_AFTER]);
         advance(parser)) {
        changes |= *parser->line == '+' || *parser->line == '-';
        const char *fault = take_line(section, &left, *parser->line);
        if (fault)
            refuse(parser, parser->number, fault, MAKE_AGAIN);
    }
    if (left.count[SIDE_BEFORE] || left.count[SIDE_AFTER])
        refuse(parser, first, "the diff ends in the middle of this hunk", MAKE_AGAIN);
    if (!changes)
        refuse(parser, first, "this hunk has no line with '+' or '-'",
               "Make the diff without --word-diff or --color-words.");
    while (parser->line && (!*parser->line || *parser->line == '\\'))
        advance(parser);
    if (after(parser->line, "+") || (after(parser->line, "-") && !after(parser->line, "--")))
        refuse(parser, parser->number, "the hunk above is longer than its @@ line says",
               MAKE_AGAIN);
}

static void set_name(struct parser *parser, char **name, const char *written) {
    free(*name);
    if (!(*name = diff_name_unquote(written)))
        refuse(parser, parser->number, "the file's name is missing or badly quoted", MAKE_AGAIN);
}

/* The "diff --git" line names even a file that is absent, which shows what the prefixes are. Names
 * may hold spaces, so that line can only be split once one of them is known. */
static void name_absent_side(struct section *section, char *both, char *const written[SIDES]) {
    size_t length = strlen(both), after_length = strlen(written[SIDE_AFTER]);
    char *second = after(after(both, written[SIDE_BEFORE]), " ");
    if (!section->name[SIDE_AFTER] && second) {
        section->name[SIDE_AFTER] = diff_name_unquote(second);
    } else if (!section->name[SIDE_BEFORE] && length > after_length) {
        both[length - after_length - 1] = 0;
        section->name[SIDE_BEFORE] = diff_name_unquote(both);
    }
}

/* From the "+++" line on. `old` is the rest of the "---" line, and `both` that of "diff --git". */
static void read_body(struct parser *parser, struct section *section, char *old, char *both) {
    char *written[SIDES] = {old, parser->line + strlen("+++ ")};
    bool is_undated[SIDES];
    for (int side = 0; side < SIDES; side++) {
        is_undated[side] = diff_name_cut_date(written[side]);
        section->is_absent[side] = strcmp(written[side], "/dev/null") == 0;
        if (!section->is_absent[side] && !section->has_bare_names)
            set_name(parser, &section->name[side], written[side]);
    }
    if (both)
        name_absent_side(section, both, written);
    advance(parser);
    struct edit first = {0};
    read_ranges(parser->line, &first);
    for (int side = 0; side < SIDES; side++)
        section->is_absent[side] |= is_undated[side] && !first.count[side];
    do
        read_hunk(parser, section);
    while (after(parser->line, "@@"));
}

static void read_blobs(struct section *section, const char *hashes) {
    const char *dots = strstr(hashes, "..");
    if (dots) {
        sscanf(hashes, "%7[0-9a-f]", section->blob[SIDE_BEFORE]);
        sscanf(dots + 2, "%7[0-9a-f]", section->blob[SIDE_AFTER]);
    }
}

/* Returns false if the line is none of those that follow "diff --git". */
static bool read_git_header(struct parser *parser, struct section *section) {
    static const char *const moves[] = {"rename from ", "rename to ", "copy from ", "copy to "};
    char *line = parser->line;
    for (size_t i = 0; i < ARRAY_LEN(moves); i++)
        if (after(line, moves[i])) {
            set_name(parser, &section->name[i % SIDES], after(line, moves[i]));
            section->is_copy = i >= SIDES;
            section->has_bare_names = section->name[SIDE_BEFORE] && section->name[SIDE_AFTER];
            return true;
        }
    if (after(line, "index "))
        read_blobs(section, after(line, "index "));
    return after(line, "index ") || matches(line, "*similarity index *") ||
           matches(line, "[odn]* mode [01]*");
}

static void free_section(struct section *section) {
    free(section->name[SIDE_BEFORE]);
    free(section->name[SIDE_AFTER]);
    free(section->edits);
}

static void keep(struct parser *parser, struct section *section) {
    struct sections *sections = parser->sections;
    parser->saw_diff = true;
    parser->in_mail = false;
    if (!section->edit_count && !section->has_bare_names) {
        free_section(section);
        return;
    }
    sections->items =
        grow(sections->items, &sections->capacity, sections->count + 1, sizeof *section);
    sections->items[sections->count++] = *section;
}

static void read_git_section(struct parser *parser) {
    struct section section = {0};
    char *both = after(parser->line, "diff --git ");
    do
        advance(parser);
    while (read_git_header(parser, &section));
    char *old = after(parser->line, "--- ");
    if (old) {
        advance(parser);
        if (after(parser->line, "+++ "))
            read_body(parser, &section, old, both);
        else
            refuse(parser, parser->number, "a line with +++ should follow that with ---",
                   MAKE_AGAIN);
    }
    keep(parser, &section);
}

/* A message may have a line that begins with "--- " too. */
static void read_plain_section(struct parser *parser) {
    char *old = after(parser->line, "--- ");
    parser->saw_text = true;
    advance(parser);
    if (after(parser->line, "+++ ")) {
        struct section section = {0};
        read_body(parser, &section, old, NULL);
        keep(parser, &section);
    } else if (after(parser->line, "***************")) {
        refuse(parser, parser->number, "this is a context diff",
               "Make a unified one, with diff -u or git diff.");
    }
}

static void pass_over(struct parser *parser) {
    char *line = parser->line;
    struct edit hunk;
    if (after(line, "diff --cc ") || after(line, "diff --combined "))
        refuse(parser, parser->number, "this is the combined diff of a merge",
               "Compare the merge with one parent: git diff MERGE^ MERGE");
    else if (!parser->in_mail && read_ranges(line, &hunk))
        refuse(parser, parser->number, "no lines with --- and +++ name the file of this hunk",
               MAKE_AGAIN);
    parser->in_mail |= after(line, "From ") != NULL;
    parser->saw_text |= line[strspn(line, " \t")] != 0;
    parser->saw_diff |= matches(line, "Binary files * differ") || matches(line, "Submodule *..*");
    if (matches(line, " [1-9]* file* changed*"))
        parser->stat_line = parser->number;
    advance(parser);
}

static void refuse_other_text(struct parser *parser, bool has_nul) {
    if (has_nul)
        refuse(parser, 1, "this is not plain text, but UTF-16, compressed or binary",
               "Save the diff as UTF-8. In PowerShell, use git diff --output=pr.diff and not '>'.");
    else if (parser->stat_line)
        refuse(parser, parser->stat_line, "this is a summary, without the changed lines",
               "Make the diff without --stat.");
    else if (parser->saw_text)
        refuse(parser, 1, "no unified diff begins here or later",
               "Give what git diff BASE HEAD or diff -ruN OLD NEW writes.");
}

char *sections_parse(struct sections *sections, const uint8_t *data, size_t size) {
    char *text = xcalloc(size + 1, 1);
    memcpy(text, data, size);
    struct parser parser = {.rest = text, .end = text + size, .sections = sections};
    for (advance(&parser); parser.line;)
        if (after(parser.line, "diff --git "))
            read_git_section(&parser);
        else if (after(parser.line, "--- "))
            read_plain_section(&parser);
        else
            pass_over(&parser);
    if (!parser.saw_diff)
        refuse_other_text(&parser, memchr(data, 0, size));
    free(text);
    return parser.error;
}

void sections_free(struct sections *sections) {
    for (size_t i = 0; i < sections->count; i++)
        free_section(&sections->items[i]);
    free(sections->items);
}
