/* import.h: makes sessions of the files that people have: a client's raw bytes, AFLNet's replayable
 * files, and captures. docs/formats.md has the rules. Nothing here prints or ends the program. */
#ifndef SP_ENGINE_SESSION_IMPORT_H
#define SP_ENGINE_SESSION_IMPORT_H

#include "sp_abi/endpoint.h"
#include "sp_engine/session/sessions.h"

/* Of a capture. Read a byte more than this of a longer file, so that it is known to be one. */
#define IMPORT_FILE_LIMIT (256U << 20)

struct import_request {
    struct sp_endpoint endpoint; /* If it has no port, a capture must have only one. */
    bool is_client;              /* The target is, so a session is what its server says. */
    bool in_one;                 /* For running a file as it is: no variants, and few sessions. */
    size_t max_size;             /* Of a session. */
};

/* The first session is the likeliest reading. There is none if the file is empty, or if a remark
 * says why not. */
struct sessions import_sessions(struct bytes file, const struct import_request *request);

#endif
