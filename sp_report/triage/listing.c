#include "sp_report/triage/listing.h"

#include "sp_base/fail.h"
#include "sp_report/triage/group.h"

#include <stdlib.h>
#include <string.h>

#define LISTED_GROUPS 10

void listing_quote(char *text) {
    char *rest = text;
    for (char *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        make_loggable(line);
        printf("  | %s\n", line);
    }
    free(text);
}

static void print_groups(const struct summary *summary, unsigned classes, size_t *count) {
    const struct options *options = summary->options;
    size_t index;
    const json_t *group;
    json_array_foreach(summary->groups, index, group) {
        if (!group_is_among(group, classes) || ++*count > LISTED_GROUPS)
            continue;
        bool fails = group_is_among(group, options->fail_on);
        if (fails)
            listing_quote(group_report(summary, group));
        note("%s group %03zu%s: %s\n    To reproduce it: %s",
             group_class(group) == CLASS_HANG ? "Hang" : "Crash", index,
             options->ci && !fails ? " (not in --fail-on)" : "", text_of(group, "title"),
             text_of(group, "command"));
    }
}

void listing_print(const struct summary *summary, const struct triage_tally *tally) {
    size_t count = 0;
    print_groups(summary, summary->options->fail_on, &count);
    print_groups(summary, ~summary->options->fail_on, &count);
    if (count)
        note("%s groups: %zu. Their reports are in %s/triage.",
             groups_open_classes(summary) == 1U << CLASS_HANG ? "Hang" : "Crash", count,
             summary->dir);
    if (tally->unconfirmed)
        note("Crashes that did not come again in a fresh process: %zu.", tally->unconfirmed);
    if (tally->unexamined)
        note("Some crashes are still to be examined, when the campaign is resumed.");
    if (tally->unexamined_hangs)
        note("Hangs that there was no time to take the stack of: %zu.", tally->unexamined_hangs);
}
