/* provenance.h: finds the campaign that a tool's inputs came from, and has the tool run the
 * target as that did. The folder may come from a shared cache, so only limits, switches, the
 * suffix and --net are taken from it: never a command, a file, a preload or the target's
 * environment. */
#ifndef SP_ENGINE_TOOL_PROVENANCE_H
#define SP_ENGINE_TOOL_PROVENANCE_H

#include "sp_base/files.h"
#include "sp_engine/tool/command.h"

/* The folders of the instances whose queues `dir` is or holds. None for a plain corpus. */
struct names provenance_instances(const char *dir);

/* Whether the file lies in an instance's folder. */
bool provenance_is_saved(const char *path);

/* `paths` are the tool's inputs: files or folders, in a campaign or not. Fills in what the user
 * left unsaid in `command`. Of several campaigns, the most generous limits count. Unless `quiet`,
 * notes tell what was taken, and what differs but was not. */
void provenance_apply(struct command *command, struct string_list paths, bool quiet);

#endif
