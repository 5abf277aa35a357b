/* inputs.h: the files that -i names, and their names in the output folder. */
#ifndef SP_ENGINE_TOOL_INPUTS_H
#define SP_ENGINE_TOOL_INPUTS_H

#include "sp_base/files.h"
#include "sp_engine/options/options.h"

/* The regular, non-empty files in and below `dirs`, shortest first. A campaign's folder stands for
 * the queue of each instance, and `with_crashes` for its crashes too. Ends the program if a folder
 * cannot be read, or if there is no file at all. */
struct names inputs_find(struct string_list dirs, bool with_crashes);

/* For each input, a path in `dir` with the same last part. Where several share
 * one, all but the first get a hash ahead of the suffix. */
struct names inputs_output_paths(const char *dir, const struct names *inputs);

#endif
