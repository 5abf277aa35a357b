#include "sp_report/triage/report.h"

#include "sp_base/alloc.h"
#include "sp_base/escape.h"
#include "sp_report/triage/hook.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define UBSAN_ERROR ": runtime error: "
#define OUT_OF_MEMORY "out-of-memory"
#define CONTEXT_LINES 10
#define CONTEXT_BYTES 4096

static const char *find_in(const char *line, size_t length, const char *phrase) {
    const char *found = memmem(line, length, phrase, strlen(phrase));
    return found ? found + strlen(phrase) : NULL;
}

/* If the line opens a sanitizer's report, returns what it says. */
static const char *sanitizer_error(const char *line, size_t length) {
    if (find_in(line, length, "ERROR: ") || find_in(line, length, "WARNING: "))
        return find_in(line, length, "Sanitizer: ");
    return find_in(line, length, UBSAN_ERROR);
}

static bool is_assertion(const char *line, size_t length) {
    return find_in(line, length, "Assertion ") || find_in(line, length, "what(): ");
}

static void copy_until(char *to, size_t room, const char *from, const char *stops) {
    snprintf(to, room, "%.*s", (int)strcspn(from, stops), from);
}

/* What our runtime says before it ends a run that has broken a rule. */
static const struct breach {
    const char *lead, *words, *kind;
} breaches[] = {
    {"ERROR: libFuzzer: ", "fuzz target exited", REPORT_EXIT_KIND},
    {"ERROR: libFuzzer: ", "fuzz target overwrites", "overwrites-const-input"},
    {"ERROR: libFuzzer: ", OUT_OF_MEMORY, OUT_OF_MEMORY},
    {"afl-sp: ", "out of memory", OUT_OF_MEMORY},
};

/* The last line of each sort. */
struct landmarks {
    const char *sanitizer, *sanitizer_says, *summary_says, *hook, *assertion;
    const char *breach, *breach_says, *breach_kind;
};

static void find_breach(const char *line, size_t length, struct landmarks *found) {
    for (const struct breach *breach = breaches; breach < breaches + ARRAY_LEN(breaches);
         breach++) {
        const char *says = find_in(line, length, breach->lead);
        if (says && strncmp(says, breach->words, strlen(breach->words)) == 0)
            *found = (struct landmarks){.breach = line, says, breach->kind};
    }
}

static struct landmarks find_landmarks(const char *text) {
    struct landmarks found = {0};
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        const char *says = sanitizer_error(line, length);
        find_breach(line, length, &found);
        if (says)
            found = (struct landmarks){line, says, .breach = found.breach, found.breach_says,
                                       found.breach_kind};
        else if (strncmp(line, "SUMMARY: ", 9) == 0)
            found.summary_says = find_in(line, length, "Sanitizer: ");
        else if (strncmp(line, HOOK_HEADER, strlen(HOOK_HEADER)) == 0)
            found.hook = line;
        else if (is_assertion(line, length))
            found.assertion = line + strspn(line, " ");
        line += length + (line[length] != 0);
    }
    return found;
}

/* ThreadSanitizer's kinds are phrases, such as "data race (pid=7)". */
static void join_words(char *kind, size_t room, const char *phrase) {
    copy_until(kind, room, phrase, "(\n");
    for (char *at = kind; (at = strchr(at, ' '));)
        *at = at[1] ? '-' : 0;
}

/* Finds the error among the rest of the text, and cuts off what would confuse. */
static void read_error(struct report *report) {
    struct landmarks found = find_landmarks(report->text);
    const char *hook_says = found.hook ? found.hook + strlen(HOOK_HEADER) : NULL;
    const char *kind = "", *message = "";
    report->begin = strlen(report->text);
    /* A sanitizer ends with abort(). Any other signal is a later, separate error. */
    if (found.sanitizer &&
        (!hook_says || (strncmp(hook_says, "ABRT", 4) == 0 && !found.assertion))) {
        report->begin = (size_t)(found.sanitizer - report->text);
        message = found.sanitizer_says;
        report->recoverable =
            find_in(found.sanitizer, (size_t)(message - found.sanitizer), UBSAN_ERROR);
        kind = found.summary_says ? found.summary_says : message;
        kind = isdigit((unsigned char)*kind) ? "memory-leak" : kind; /* "7 byte(s) leaked" */
        if (found.hook)
            report->text[found.hook - report->text] = 0;
    } else if (hook_says) {
        report->begin = (size_t)(found.hook - report->text);
        kind = hook_says;
        message = found.assertion ? found.assertion : hook_says;
    }
    if (found.breach) {
        report->begin = (size_t)(found.breach - report->text);
        kind = found.breach_kind;
        message = found.breach_says;
    }
    copy_until(report->kind, sizeof report->kind, kind, " :\n");
    if (message == found.sanitizer_says &&
        find_in(found.sanitizer, (size_t)(message - found.sanitizer), "WARNING: ThreadSanitizer"))
        join_words(report->kind, sizeof report->kind, message);
    report->by_sanitizer = message == found.sanitizer_says;
    copy_until(report->message, sizeof report->message, message, "\n");
}

enum finding_class report_class(const char *kind) {
    if (strcmp(kind, "memory-leak") == 0)
        return CLASS_LEAK;
    if (strcmp(kind, REPORT_EXIT_KIND) == 0)
        return CLASS_EXIT;
    if (strcmp(kind, HOOK_HANG_KIND) == 0)
        return CLASS_HANG;
    bool is_oom = strcmp(kind, OUT_OF_MEMORY) == 0 ||
                  strcmp(kind, "allocation-size-too-big") == 0 ||
                  strcmp(kind, "rss-limit-exceeded") == 0;
    return is_oom ? CLASS_OOM : CLASS_CRASH;
}

/* Reads "    #3 0x55d0 (/path/module+0x1f2e)". The path may hold anything. */
static bool read_frame(const char *line, size_t length, struct frame *frame) {
    const char *number = line + strspn(line, " ");
    const char *open = memchr(line, '(', length), *plus = memrchr(line, '+', length);
    if (*number != '#' || !open || !plus || plus < open || strncmp(plus, "+0x", 3) != 0)
        return false;
    *frame = (struct frame){.module = must(strndup(open + 1, (size_t)(plus - open - 1))),
                            .offset = strtoull(plus + 1, NULL, 16),
                            .starts_stack = strncmp(number, "#0 ", 3) == 0};
    return true;
}

static void read_frames(struct report *report) {
    size_t capacity = 0;
    for (size_t at = report->begin; report->text[at] && report->frame_count < REPORT_FRAME_LIMIT;) {
        size_t end = at + strcspn(report->text + at, "\n");
        size_t next = end + (report->text[end] != 0);
        struct frame frame;
        if (read_frame(report->text + at, end - at, &frame)) {
            frame.text_begin = at;
            frame.text_end = next;
            if (report->crash_depth == report->frame_count &&
                (!frame.starts_stack || !report->frame_count))
                report->crash_depth++;
            report->frames = grow(report->frames, &capacity, report->frame_count + 1, sizeof frame);
            report->frames[report->frame_count++] = frame;
        }
        at = next;
    }
}

void report_parse(struct report *report, struct bytes text) {
    size_t size = MIN(text.size, REPORT_TEXT_LIMIT);
    *report = (struct report){.text = xcalloc(size + 1, 1)};
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = text.data[text.size - size + i];
        report->text[i] = (char)(byte ? byte : '?');
    }
    read_error(report);
    read_frames(report);
}

void report_free(struct report *report) {
    for (size_t i = 0; i < report->frame_count; i++)
        free(report->frames[i].module);
    free(report->frames);
    free(report->text);
    *report = (struct report){0};
}

static void render_frame(const struct frame *frame, unsigned *number, FILE *out) {
    for (size_t i = 0; i < MAX(frame->place_count, 1); i++) {
        const struct source_place *place = frame->place_count ? &frame->places[i] : NULL;
        fprintf(out, "    #%u", (*number)++);
        if (place && *place->function)
            fprintf(out, " in %s", place->function);
        if (place && *place->file && place->line)
            fprintf(out, " %s:%u\n", place->file, place->line);
        else
            fprintf(out, " (%s+0x%" PRIx64 ")\n", frame->module, frame->offset);
    }
}

char *report_render(const struct report *report) {
    char *text;
    size_t size;
    FILE *out = must(open_memstream(&text, &size));
    size_t at = report->begin;
    for (int lines = 0; at && report->begin - at < CONTEXT_BYTES; at--)
        if (report->text[at - 1] == '\n' && lines++ == CONTEXT_LINES)
            break;
    at += strspn(report->text + at, "\n");
    unsigned number = 0;
    for (size_t i = 0; i < report->frame_count; i++) {
        const struct frame *frame = &report->frames[i];
        fwrite(report->text + at, 1, frame->text_begin - at, out);
        number = frame->starts_stack ? 0 : number;
        render_frame(frame, &number, out);
        at = frame->text_end;
    }
    fputs(report->text + at, out);
    fclose(out);
    char *clean = escape_to_utf8(must(text));
    free(text);
    return clean;
}
