#include "sp_report/triage/symbols.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_base/monotonic.h"
#include "sp_base/subprocess.h"
#include "sp_engine/exec/program.h"

#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#define PATIENCE_NS (60 * NS_PER_SECOND)
#define OLDEST_LLVM 14
#define NEWEST_LLVM 30

struct address {
    char *module;
    uint64_t offset;
    bool answered;
    struct source_place *places;
    size_t place_count;
};

struct symbols {
    char *program; /* NULL if there is none. */
    void *addresses;
    bool (*keep_going)(void *context);
    void *context;
};

static char *find_program(void) {
    const char *named = getenv("ASAN_SYMBOLIZER_PATH");
    if (named && access(named, X_OK) == 0)
        return xstrdup(named);
    char *program = program_find_in_path("llvm-symbolizer");
    for (int major = NEWEST_LLVM; !program && major >= OLDEST_LLVM; major--) {
        char name[32];
        snprintf(name, sizeof name, "llvm-symbolizer-%d", major);
        program = program_find_in_path(name);
    }
    return program ? program : program_find_in_path("addr2line");
}

struct symbols *symbols_open(bool (*keep_going)(void *context), void *context) {
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    *symbols = (struct symbols){find_program(), NULL, keep_going, context};
    if (!symbols->program)
        note("Stacks will show addresses, not names: install llvm-symbolizer or addr2line.");
    return symbols;
}

static void free_address(void *node) {
    struct address *address = node;
    for (size_t i = 0; i < address->place_count; i++) {
        free(address->places[i].function);
        free(address->places[i].file);
    }
    free(address->places);
    free(address->module);
    free(address);
}

void symbols_close(struct symbols *symbols) {
    tdestroy(symbols->addresses, free_address);
    free(symbols->program);
    free(symbols);
}

static int by_address(const void *left, const void *right) {
    const struct address *a = left, *b = right;
    return a->offset != b->offset ? ORDER(a->offset, b->offset) : strcmp(a->module, b->module);
}

static struct address *address_of(struct symbols *symbols, const struct frame *frame) {
    struct address key = {.module = frame->module, .offset = frame->offset};
    struct address **node = must(tsearch(&key, &symbols->addresses, by_address));
    if (*node == &key) {
        key.module = xstrdup(key.module);
        *node = xmemdup(&key, sizeof key);
    }
    return *node; /* NOLINT(clang-analyzer-core.StackAddressEscape): replaced above. */
}

static char *known_text(const char *text) {
    return xstrdup(strcmp(text, "??") == 0 ? "" : text);
}

/* Each address is echoed, and followed by pairs of lines: a function, then FILE:LINE. */
static void read_answer(char *answer, struct address *const *asked, size_t count) {
    size_t echoes = 0;
    for (char *function; (function = strsep(&answer, "\n")) && answer;) {
        if (strncmp(function, "0x", 2) == 0) {
            echoes++;
            continue;
        }
        char *file = strsep(&answer, "\n"), *colon = strrchr(file, ':');
        if (!colon || !echoes || echoes > count)
            return;
        *colon = 0;
        struct address *address = asked[echoes - 1];
        address->places =
            xrealloc(address->places, address->place_count + 1, sizeof *address->places);
        address->places[address->place_count++] = (struct source_place){
            known_text(function), known_text(file), (unsigned)strtoul(colon + 1, NULL, 10)};
    }
}

/* Asks about every unanswered frame that lies in the module of the first. */
static bool ask_about_module(struct symbols *symbols, const struct frame *frames, size_t count) {
    char *argv[REPORT_FRAME_LIMIT + 16] = {symbols->program, "-a", "-f", "-i", "-C", "-e",
                                           frames->module};
    size_t words = 7, asked_count = 0;
    if (!strstr(basename(symbols->program), "addr2line"))
        argv[words++] = "--output-style=GNU";
    struct address *asked[REPORT_FRAME_LIMIT];
    char numbers[REPORT_FRAME_LIMIT][20];
    for (size_t i = 0; i < count; i++) {
        struct address *address = address_of(symbols, &frames[i]);
        if (address->answered || strcmp(address->module, frames->module) != 0)
            continue;
        address->answered = true;
        snprintf(numbers[i], sizeof *numbers, "0x%" PRIx64, address->offset);
        argv[words++] = numbers[i];
        asked[asked_count++] = address;
    }
    char *answer = subprocess_output(&(struct subprocess){.argv = argv,
                                                          .patience_ns = PATIENCE_NS,
                                                          .keep_going = symbols->keep_going,
                                                          .context = symbols->context});
    if (!answer) {
        while (asked_count)
            asked[--asked_count]->answered = false;
        return false;
    }
    read_answer(answer, asked, asked_count);
    free(answer);
    return true;
}

bool symbols_look_up(struct symbols *symbols, struct report *report, size_t count) {
    for (size_t i = 0; i < count && symbols->program; i++) {
        struct frame *frame = &report->frames[i];
        const struct address *address = address_of(symbols, frame);
        if (!address->answered && access(frame->module, R_OK) == 0 &&
            !ask_about_module(symbols, frame, count - i))
            return false;
        frame->places = address->places;
        frame->place_count = address->place_count;
    }
    return true;
}
