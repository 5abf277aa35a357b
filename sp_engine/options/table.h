/* table.h: every flag and variable of afl-fuzz, each defined once. */
#ifndef SP_ENGINE_OPTIONS_TABLE_H
#define SP_ENGINE_OPTIONS_TABLE_H

#include "sp_engine/options/options.h"

struct option_def;

/* Stores what `text` means. Returns NULL, or what was expected instead, for the
 * caller to free. `text` is borrowed for as long as the options are used. */
typedef char *option_parser(const struct option_def *def, const char *text,
                            struct options *options);

enum option_effect {
    OPTION_WORKS,   /* Without a parser: it asks for what happens anyway. */
    OPTION_IGNORED, /* Named in one line at the start. */
    OPTION_REFUSED, /* `help` says what to use instead. */
    OPTION_HEADING, /* Only `help` is set. */
};

struct option_def {
    const char *name;  /* "-i", "--ci" or "AFL_NO_UI". A final '*' matches any ending. */
    const char *value; /* What the help calls the value; NULL for a switch. */
    const char *help;  /* NULL: another name for the entry above. */
    enum option_effect effect;
    enum options_request request;
    option_parser *parse;
    size_t offset, size; /* Of the field in struct options. */
    uint64_t min, max;   /* Of a number, in the field's unit. */
    uint64_t unit;       /* What a number without a suffix is multiplied by. */
};

extern const struct option_def option_table[];
extern const size_t option_count;

#endif
