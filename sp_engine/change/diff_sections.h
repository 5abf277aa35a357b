/* diff_sections.h: the text of a diff, cut into a section for each time that it names a file. Pure.
 */
#ifndef SP_ENGINE_CHANGE_DIFF_SECTIONS_H
#define SP_ENGINE_CHANGE_DIFF_SECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum side { SIDE_BEFORE, SIDE_AFTER, SIDES };

/* Lines that are replaced by others, with no unchanged line among them. Where a count is zero, the
 * start is that of the next line. */
struct edit {
    uint32_t start[SIDES], count[SIDES];
};

struct section {
    char *name[SIDES];     /* Unquoted. NULL if the diff does not give it. */
    bool is_absent[SIDES]; /* The file is new, or is deleted. */
    bool has_bare_names;   /* They come from "rename" or "copy" lines, which have no prefix. */
    bool is_copy;
    char blob[SIDES][8]; /* How git's hash of the content begins; empty if unknown. */
    struct edit *edits;  /* Ascending on both sides. */
    size_t edit_count, edit_capacity;
};

/* Each has an edit or bare names, and a name for each side that is not absent. */
struct sections {
    struct section *items;
    size_t count, capacity;
};

/* Returns NULL, or the line, the cause and the cure, for the caller to free. Either way, `sections`
 * must be freed. */
char *sections_parse(struct sections *sections, const uint8_t *data, size_t size);
void sections_free(struct sections *sections);

#endif
