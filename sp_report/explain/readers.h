/* readers.h: how each file of an instance enters the findings. Private to this
 * folder and its fuzz harness. */
#ifndef SP_REPORT_EXPLAIN_READERS_H
#define SP_REPORT_EXPLAIN_READERS_H

#include "sp_report/explain/findings.h"

#define REPORT_FILE_LIMIT (128 << 20)

/* Each takes a file's content, and returns NULL or a phrase that says what is
 * wrong with it. `dir` is the instance's folder. */
typedef const char *file_reader(struct findings *findings, struct instance *instance,
                                const char *dir, struct bytes content);
file_reader read_state, read_plot, read_crash_groups;

/* Adds the cells of a checkpoint to the feedbacks and variables that are known already. */
const char *read_checkpoint(struct findings *findings, const char *path);

/* Notes a value; `input` is empty if none is known. An input in which a command is accepted
 * beats any in which it is not. */
void sight_value(struct findings *findings, struct found_variable *variable, int64_t value,
                 struct bytes input, bool is_accepted);

/* Links may be added more than once; merging keeps each once, with its shortest input. */
void links_add(struct links *links, struct link link);
void links_merge(struct links *links);

/* Returns the item with this key, or NULL. */
void *register_find(const struct register_of *all, const char *key);

/* Takes the item and returns it. `key` may be NULL. */
void *register_add(struct register_of *all, const char *key, void *item);

/* Takes text of any bytes, and returns it as one clean line that the findings own. */
const char *own_line(struct findings *findings, char *text);

/* A member of a JSON object; "" or 0 if it is missing. Amounts are never negative. */
const char *member_line(struct findings *findings, const json_t *object, const char *key);
double member_amount(const json_t *object, const char *key);

/* From the members "file" and "line". */
struct place member_place(struct findings *findings, const json_t *object);

#endif
