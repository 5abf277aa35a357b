#include "sp_engine/options/values.h"

#include "sp_base/alloc.h"
#include "sp_engine/exec/endpoint.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define ID_LIMIT 50
#define EXTENSION_LIMIT 32

struct suffix {
    const char *text;
    uint64_t factor;
};

static void *field_of(const struct option_def *def, struct options *options) {
    return (char *)options + def->offset;
}

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number) {
    if (!isdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

static bool store_number(const struct option_def *def, uint64_t number, struct options *options) {
    if (number < def->min || number > def->max)
        return false;
    if (def->size == sizeof(uint64_t))
        *(uint64_t *)field_of(def, options) = number;
    else
        *(uint32_t *)field_of(def, options) = (uint32_t)number;
    return true;
}

/* Takes "90", "1.5" or either with one of the suffixes, which end at a NULL. */
static bool store_quantity(const struct option_def *def, const char *text,
                           const struct suffix *suffix, struct options *options) {
    uint64_t whole, total, factor = def->unit;
    const char *rest = read_digits(text, &whole);
    if (!rest)
        return false;
    double fraction = 0, place = 1;
    if (*rest == '.' && isdigit((unsigned char)rest[1]))
        for (rest++; isdigit((unsigned char)*rest); rest++)
            fraction += (*rest - '0') / (place *= 10);
    if (*rest) {
        while (suffix->text && strcasecmp(rest, suffix->text) != 0)
            suffix++;
        factor = suffix->factor;
    }
    return factor && !__builtin_mul_overflow(whole, factor, &total) &&
           !__builtin_add_overflow(total, (uint64_t)(fraction * (double)factor), &total) &&
           store_number(def, total, options);
}

static void append(struct string_list *list, const char *text, size_t length) {
    list->items = xrealloc(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = must(strndup(text, length));
}

/* Steps through a comma list, leaving out spaces and empty items. */
static size_t next_item(const char **text, const char **item) {
    *item = *text + strspn(*text, ", ");
    size_t length = strcspn(*item, ",");
    *text = *item + length;
    while (length && (*item)[length - 1] == ' ')
        length--;
    return length;
}

char *parse_switch(const struct option_def *def, const char *text, struct options *options) {
    (void)text;
    *(bool *)field_of(def, options) = true;
    return NULL;
}

char *parse_text(const struct option_def *def, const char *text, struct options *options) {
    *(const char **)field_of(def, options) = text;
    return *text ? NULL : xformat("a %s that is not empty", def->value);
}

char *parse_repeated(const struct option_def *def, const char *text, struct options *options) {
    append(field_of(def, options), text, strlen(text));
    return *text ? NULL : xstrdup("a path");
}

char *parse_comma_list(const struct option_def *def, const char *text, struct options *options) {
    const char *item;
    for (size_t length; (length = next_item(&text, &item));)
        append(field_of(def, options), item, length);
    return NULL;
}

char *parse_number(const struct option_def *def, const char *text, struct options *options) {
    uint64_t number;
    const char *rest = read_digits(text, &number);
    if (rest && !*rest && store_number(def, number, options))
        return NULL;
    return xformat("a whole number from %" PRIu64 " to %" PRIu64, def->min, def->max);
}

char *parse_size(const struct option_def *def, const char *text, struct options *options) {
    static const struct suffix suffixes[] = {
        {"k", 1 << 10},     {"kB", 1 << 10},   {"M", 1 << 20},     {"MB", 1 << 20}, {"G", 1 << 30},
        {"GB", 1ULL << 30}, {"T", 1ULL << 40}, {"TB", 1ULL << 40}, {NULL, 0}};
    if (store_quantity(def, text, suffixes, options))
        return NULL;
    return xformat("a size from %" PRIu64 " to %" PRIu64 " %s, or one with k, M, G or T after it",
                   def->min / def->unit, def->max / def->unit, def->unit == 1 ? "bytes" : "MB");
}

char *parse_duration(const struct option_def *def, const char *text, struct options *options) {
    static const struct suffix suffixes[] = {{"ms", 1},      {"s", 1000},     {"m", 60000},
                                             {"h", 3600000}, {"d", 86400000}, {NULL, 0}};
    if (store_quantity(def, text, suffixes, options))
        return NULL;
    return xformat("a number of %s%s, or a time such as 90s, 5m or 4h", def->value,
                   def->min ? " above 0" : "");
}

/* In AFL++ a limit of 0 stops at once, while in the options 0 means no limit. */
static char *stop_soon_if_zero(char *expected, uint64_t *limit) {
    *limit = MAX(*limit, 1);
    return expected;
}

char *parse_stop_duration(const struct option_def *def, const char *text, struct options *options) {
    return stop_soon_if_zero(parse_duration(def, text, options), field_of(def, options));
}

char *parse_stop_count(const struct option_def *def, const char *text, struct options *options) {
    return stop_soon_if_zero(parse_number(def, text, options), field_of(def, options));
}

char *parse_seed_dir(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    /* Scripts add "-i -" to a command to resume it, so the last word stands. */
    struct string_list *dirs = &options->seeds.dirs;
    options->seeds.must_resume = strcmp(text, "-") == 0;
    while (options->seeds.must_resume && dirs->count)
        free((void *)dirs->items[--dirs->count]);
    if (!options->seeds.must_resume)
        append(dirs, text, strlen(text));
    return *text ? NULL : xstrdup("a folder of seeds, or - to resume");
}

char *parse_timeout(const struct option_def *def, const char *text, struct options *options) {
    uint64_t ms;
    const char *rest = read_digits(text, &ms);
    options->timeout_is_ceiling = rest && *rest == '+';
    if (rest && !rest[options->timeout_is_ceiling] && store_number(def, ms, options))
        return NULL;
    return xformat("%" PRIu64 " to %" PRIu64 " milliseconds, such as 1000 or 1000+", def->min,
                   def->max);
}

char *parse_memory_limit(const struct option_def *def, const char *text, struct options *options) {
    if (strcmp(text, "none") != 0 && strcmp(text, "0") != 0)
        return parse_size(def, text, options);
    options->target.memory_limit = 0;
    return NULL;
}

char *parse_random_seed(const struct option_def *def, const char *text, struct options *options) {
    options->has_random_seed = true;
    return parse_number(def, text, options);
}

static size_t plain_span(const char *text, const char *punctuation) {
    size_t length = 0;
    while (text[length] &&
           (isalnum((unsigned char)text[length]) || strchr(punctuation, text[length])))
        length++;
    return length;
}

static char *take_id(const char *text, size_t length, struct options *options) {
    if (options->output.id)
        return xstrdup("only one of -M and -S, once");
    options->output.id = must(strndup(text, length));
    if (!length || length > ID_LIMIT || plain_span(text, "_-") != length)
        return xformat("a name of 1 to %d letters, digits, '_' and '-'", ID_LIMIT);
    if (strcmp(options->output.id, "addseeds") == 0)
        return xstrdup("another name: afl-addseeds uses this one");
    return NULL;
}

char *parse_main_id(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    options->output.is_main = true;
    /* What may follow a colon splits AFL's deterministic stage, which has no like here. */
    return take_id(text, strcspn(text, ":"), options);
}

char *parse_secondary_id(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    return take_id(text, strlen(text), options);
}

char *parse_extension(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    options->output.extension = text += *text == '.';
    size_t length = plain_span(text, "_-+.");
    if (length && length <= EXTENSION_LIMIT && !text[length])
        return NULL;
    return xformat("a file suffix of 1 to %d letters and digits, such as png", EXTENSION_LIMIT);
}

char *parse_exit_code(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    uint64_t code;
    bool negative = *text == '-';
    const char *rest = read_digits(text + negative, &code);
    if (!rest || *rest || code > (negative ? 128 : 255))
        return xstrdup("an exit code from -128 to 255");
    options->target.has_crash_exit_code = true;
    options->target.crash_exit_code = (uint8_t)(negative ? -code : code);
    return NULL;
}

static bool is_word(const char *item, size_t length, const char *word) {
    return strlen(word) == length && memcmp(item, word, length) == 0;
}

static unsigned kinds_named(const char *item, size_t length) {
    enum kind_number kind = kind_named(item, length);
    if (kind < FEEDBACK_KINDS)
        return 1U << kind;
    return is_word(item, length, "all") ? ALL_FEEDBACK_KINDS : 0;
}

char *parse_feedbacks(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    struct inference_options *inference = &options->inference;
    inference->kinds = 0;
    if (strcmp(text, "none") == 0)
        return NULL;
    const char *item;
    bool understood = true;
    for (size_t length; (length = next_item(&text, &item));) {
        unsigned kinds = kinds_named(item, length);
        bool random = is_word(item, length, "random");
        inference->kinds |= kinds;
        inference->random |= random;
        understood &= kinds || random;
    }
    if (inference->random && !inference->kinds)
        inference->kinds = ALL_FEEDBACK_KINDS;
    if (understood && inference->kinds)
        return NULL;
    return xstrdup("a comma list from perm, max, rvmf, rvcf, set and state; or none; or random");
}

const char *const finding_class_names[FINDING_CLASSES] = {"crash", "leak", "exit", "oom", "hang"};

static unsigned classes_named(const char *item, size_t length) {
    for (int class = 0; class < FINDING_CLASSES; class ++)
        if (is_word(item, length, finding_class_names[class]))
            return 1U << class;
    if (is_word(item, length, "timeout")) /* libFuzzer's word. */
        return 1U << CLASS_HANG;
    return is_word(item, length, "all") ? ALL_FINDING_CLASSES : 0;
}

char *parse_fail_on(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    options->fail_on = 0;
    if (strcmp(text, "none") == 0)
        return NULL;
    const char *item;
    bool understood = true;
    for (size_t length; (length = next_item(&text, &item));) {
        options->fail_on |= classes_named(item, length);
        understood &= classes_named(item, length) != 0;
    }
    if (understood && options->fail_on)
        return NULL;
    return xstrdup("a comma list from crash, leak, exit, oom and hang; or all; or none");
}

char *parse_rewind(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    if (strcmp(text, "0") == 0)
        options->target.rewind = REWIND_OFF;
    else if (strcmp(text, "start") == 0)
        options->target.rewind = REWIND_TO_START;
    else if (strcmp(text, "1") == 0)
        options->target.rewind = REWIND_ON;
    else
        return xstrdup("0, start or 1");
    return NULL;
}

char *parse_rules(const struct option_def *def, const char *text, struct options *options) {
    (void)def;
    if (strcmp(text, "paper") == 0)
        options->inference.rules = RULES_PAPER;
    else if (strcmp(text, "default") != 0)
        return xstrdup("paper or default");
    return NULL;
}

char *parse_endpoint(const struct option_def *def, const char *text, struct options *options) {
    return endpoint_parse(text, field_of(def, options)) ? NULL : xstrdup(ENDPOINT_FORMS);
}
