/* summary.h: all that triage knows, held as the JSON of triage/summary.json, which
 * docs/formats.md describes. A failure to write ends the program through die(). */
#ifndef SP_REPORT_TRIAGE_SUMMARY_H
#define SP_REPORT_TRIAGE_SUMMARY_H

#include "sp_engine/options/options.h"

#include <jansson.h>

#define SUMMARY_FORMAT 1
#define SUMMARY_LIMIT (64U << 20)
#define GROUP_LIMIT 1000

struct summary {
    json_t *root;
    json_t *groups;  /* An array; a group's id is its index. See group.h. */
    json_t *crashes; /* An object, by file name. */
    char *dir;       /* The instance's folder, as the user would write it. */
    char *set_aside; /* Where the folder of a damaged summary went just now, or NULL. */
    const struct options *options;
    bool changed;
};

/* Returns the root of a summary that is safe to use, or NULL. */
json_t *summary_parse(struct bytes text);

/* An instance's folder, for the caller to free. `id` may be NULL. */
char *summary_dir(const char *top, const char *id);

/* Takes over `dir`, and carries on from the summary in it. One that cannot be
 * read gets a note, and its folder is set aside. */
void summary_open(struct summary *summary, char *dir, const struct options *options);
void summary_save(struct summary *summary); /* If it has changed. */
void summary_close(struct summary *summary);

/* Replaces a file in the folder triage/ of the instance's folder `dir`. */
void summary_write(const char *dir, const char *name, const char *text);

/* A member's value; "" or 0 if it is missing. */
const char *text_of(const json_t *object, const char *key);
json_int_t number_of(const json_t *object, const char *key);
bool text_is(const json_t *object, const char *key, const char *text);
void set_text(json_t *object, const char *key, const char *text); /* Of any bytes. */
void set_number(json_t *object, const char *key, json_int_t number);

/* What is known of a file in crashes/ or hangs/; one that is new is "waiting". */
json_t *summary_record(struct summary *summary, bool is_hang, const char *path);

/* The group with this signature, made if need be; NULL beyond GROUP_LIMIT. */
json_t *summary_group(struct summary *summary, const char *signature);

#endif
