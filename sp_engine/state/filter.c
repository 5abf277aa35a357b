#include "sp_engine/state/filter.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"

#include <fnmatch.h>
#include <string.h>

enum pattern_fate { PATTERN_UNTRIED, PATTERN_NOTED, PATTERN_MATCHED };

struct pattern_list {
    const char *setting;
    const struct string_list *patterns;
    enum pattern_fate *fates;
};

struct filter {
    struct pattern_list include, exclude;
    bool gives_notes;
    uint32_t reviewed; /* Variables. */
};

static struct pattern_list list_of(const char *setting, const struct string_list *patterns) {
    return (struct pattern_list){setting, patterns,
                                 xcalloc(patterns->count, sizeof(enum pattern_fate))};
}

struct filter *filter_new(const struct inference_options *options) {
    struct filter filter = {list_of("AFL_SP_INCLUDE", &options->include),
                            list_of("AFL_SP_EXCLUDE", &options->exclude),
                            .gives_notes = !options->no_filter_notes};
    return xmemdup(&filter, sizeof filter);
}

void filter_free(struct filter *filter) {
    if (!filter)
        return;
    free(filter->include.fates);
    free(filter->exclude.fates);
    free(filter);
}

static bool matches_tail(const char *pattern, const char *text, char separator) {
    for (const char *part = text; part; part = strchr(part, separator), part += part != NULL)
        if (fnmatch(pattern, part, 0) == 0)
            return true;
    return false;
}

static bool matches(const char *pattern, const struct variable *variable) {
    return matches_tail(pattern, variable->name, '.') || matches_tail(pattern, variable->file, '/');
}

static bool is_listed(const struct pattern_list *list, const struct variable *variable) {
    for (size_t i = 0; i < list->patterns->count; i++)
        if (matches(list->patterns->items[i], variable))
            return true;
    return false;
}

bool filter_allows(const struct filter *filter, const struct variable *variable) {
    return (!filter->include.patterns->count || is_listed(&filter->include, variable)) &&
           !is_listed(&filter->exclude, variable);
}

static bool matches_any(const char *pattern, const struct catalog *catalog, uint32_t first) {
    for (uint32_t i = first; i < catalog->variable_count; i++)
        if (matches(pattern, &catalog->variables[i]))
            return true;
    return false;
}

static void review_list(struct pattern_list *list, const struct catalog *catalog, uint32_t first) {
    for (size_t i = 0; i < list->patterns->count; i++) {
        const char *pattern = list->patterns->items[i];
        enum pattern_fate before = list->fates[i];
        if (before == PATTERN_MATCHED)
            continue;
        list->fates[i] = matches_any(pattern, catalog, first) ? PATTERN_MATCHED : PATTERN_NOTED;
        if (before == PATTERN_UNTRIED && list->fates[i] == PATTERN_NOTED)
            note("'%s' in %s matches no variable of the code that is loaded so far.\n"
                 "    A pattern must match a whole name or file, as 'state', '*_state' or "
                 "'parser.c' do; afl-sp-report --all lists names.",
                 pattern, list->setting);
        else if (before == PATTERN_NOTED && list->fates[i] == PATTERN_MATCHED)
            note("'%s' in %s now matches, in a library that the target has loaded.", pattern,
                 list->setting);
    }
}

void filter_review(struct filter *filter, const struct catalog *catalog) {
    if (!filter->gives_notes)
        return;
    review_list(&filter->include, catalog, filter->reviewed);
    review_list(&filter->exclude, catalog, filter->reviewed);
    filter->reviewed = catalog->variable_count;
}
