/* diff_names.h: from the names of files as a diff writes them to their paths. Pure. */
#ifndef SP_ENGINE_CHANGE_DIFF_NAMES_H
#define SP_ENGINE_CHANGE_DIFF_NAMES_H

#include "sp_engine/change/diff_sections.h"

/* Cuts off what follows the name in a "---" or "+++" line. Returns whether that was the start of
 * 1970, which diff -N gives to a file that does not exist. */
bool diff_name_cut_date(char *written);

/* Undoes C's quoting, if there is any. The caller frees the name. NULL if it is empty or broken. */
char *diff_name_unquote(const char *written);

/* Takes prefixes such as "a/" and "b/", or "x.orig/" and "x/", off the names, and leaves NULL as
 * the name of each side that is absent. */
void sections_drop_prefixes(struct sections *sections);

#endif
