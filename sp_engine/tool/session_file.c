#include "sp_engine/tool/session_file.h"

#include "sp_base/alloc.h"
#include "sp_base/fail.h"
#include "sp_engine/tool/provenance.h"
#include "sp_engine/tool/runner.h"

struct sessions session_file_import(const struct command *command, const char *path,
                                    struct bytes file, bool is_client) {
    size_t limit = command->target.max_input_size;
    struct import_request request = {command->target.net, is_client, true,
                                     limit ? limit : RUNNER_FILE_LIMIT};
    struct sessions sessions = {0};
    /* A mutant may look like anything. */
    if (command->flag[RAW_FLAG] || !file.size || provenance_is_saved(path)) {
        size_t size = MIN(file.size, request.max_size);
        sessions.items = xcalloc(sessions.count = 1, sizeof *sessions.items);
        sessions.items->session = (struct bytes){xmemdup(file.data, size), size};
        if (size < file.size)
            note("Only the first %zu bytes of '%s' are run.", size, path);
        return sessions;
    }
    sessions = import_sessions(file, &request);
    if (sessions.form && sessions.count)
        note("'%s' is read as %s; --raw takes its bytes as they are.", path, sessions.form);
    for (size_t i = 0; i < sessions.remarks.count; i++)
        note("'%s' %s", path, sessions.remarks.items[i]);
    return sessions;
}

struct bytes session_file_first(const struct command *command, const char *path, struct bytes file,
                                bool is_client) {
    struct sessions sessions = session_file_import(command, path, file, is_client);
    struct bytes first = {0};
    if (sessions.count > 1)
        note("'%s' makes %zu sessions, and only the first is run.", path, sessions.count);
    if (sessions.count) {
        first = sessions.items->session;
        sessions.items->session.data = NULL;
    }
    sessions_free(&sessions);
    return first;
}

void session_file_refuse(const char *path) {
    die("'%s' gives no session, for the reason above.\n"
        "  To send its bytes as they are, give --raw.",
        path);
}
