/* summary.h: all that triage knows, held as the JSON of triage/summary.json, and
 * the files of each group. docs/formats.md describes both. A failure to write
 * ends the program through die(). */
#ifndef SP_REPORT_TRIAGE_SUMMARY_H
#define SP_REPORT_TRIAGE_SUMMARY_H

#include "sp_report/triage/examiner.h"
#include "sp_report/triage/sequence.h"

#include <jansson.h>

#define SUMMARY_FORMAT 1
#define SUMMARY_LIMIT (64U << 20)
#define GROUP_LIMIT 1000

struct summary {
    json_t *root;
    json_t *groups;  /* An array; a group's id is its index. */
    json_t *crashes; /* An object, by file name. */
    char *dir;       /* The instance's folder, as the user would write it. */
    const char *extension;
    const struct exec_config *target;
    bool changed;
};

/* Returns the root of a summary that is safe to use, or NULL. */
json_t *summary_parse(struct bytes text);

/* Takes over `dir`, and carries on from the summary in it. One that cannot be
 * read gets a note, and its folder is set aside. */
void summary_open(struct summary *summary, char *dir, const char *extension,
                  const struct exec_config *target);
void summary_save(struct summary *summary); /* If it has changed. */
void summary_close(struct summary *summary);

/* Replaces a file in the folder triage/. */
void summary_write(const struct summary *summary, const char *name, const char *text);

/* A member's value; "" or 0 if it is missing. */
const char *text_of(const json_t *object, const char *key);
json_int_t number_of(const json_t *object, const char *key);
void set_text(json_t *object, const char *key, const char *text); /* Of any bytes. */
void set_number(json_t *object, const char *key, json_int_t number);

/* The group with this signature, made if need be; NULL beyond GROUP_LIMIT. */
json_t *summary_group(struct summary *summary, const char *signature);

/* False for one that is new, or whose input no longer crashes. */
bool group_is_live(const json_t *group);

/* Takes stack, signature and report from the examiner's finding. */
void group_describe(struct summary *summary, json_t *group, struct examiner *examiner);

/* Makes these the inputs that reproduce the group's crash. */
void group_set_inputs(struct summary *summary, json_t *group, const struct bytes *inputs,
                      size_t count);
bool group_read_inputs(const struct summary *summary, const json_t *group,
                       struct sequence *sequence);

/* The saved report, as valid UTF-8, for the caller to free. */
char *group_report(const struct summary *summary, const json_t *group);

#endif
