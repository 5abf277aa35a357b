/* session_file.h: the sessions that a tool runs for a file under --net. */
#ifndef SP_ENGINE_TOOL_SESSION_FILE_H
#define SP_ENGINE_TOOL_SESSION_FILE_H

#include "sp_engine/session/import.h"
#include "sp_engine/tool/command.h"

/* `file` is the content of `path`, up to a byte beyond IMPORT_FILE_LIMIT. It is taken as it is
 * under
 * --raw, if a campaign saved it, or if it is empty. Notes tell what could not be used, which may be
 * all of it. */
struct sessions session_file_import(const struct command *command, const char *path,
                                    struct bytes file, bool is_client);

/* The first of those, for the caller to free; its data is NULL if there is none. */
struct bytes session_file_first(const struct command *command, const char *path, struct bytes file,
                                bool is_client);

/* For when there is none. */
_Noreturn void session_file_refuse(const char *path);

#endif
