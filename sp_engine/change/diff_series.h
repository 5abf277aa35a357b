/* diff_series.h: joins the sections that a series of commits has for one file. The series may be
 * oldest first, as from git format-patch, or newest first, as from git log -p. Pure. */
#ifndef SP_ENGINE_CHANGE_DIFF_SERIES_H
#define SP_ENGINE_CHANGE_DIFF_SERIES_H

#include "sp_engine/change/change.h"
#include "sp_engine/change/diff_sections.h"

/* Fills in the files of `change`, but not their fates. The names must have lost their prefixes. */
void sections_join(const struct sections *sections, struct change *change);

void changed_file_free(struct changed_file *file);

#endif
