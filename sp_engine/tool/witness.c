#include "sp_engine/tool/witness.h"

#include "sp_base/alloc.h"
#include "sp_engine/session/echoes.h"

static bool note_run(void *context, const struct exec_result *result) {
    (void)result;
    return *(bool *)context = true;
}

const struct sp_transcript *witness_run(struct executor *ex, struct bytes session) {
    bool has_run = false;
    if (exec_add(ex, session))
        exec_run(ex, EXEC_TRANSCRIBE | EXEC_FRESH, note_run, &has_run);
    return has_run ? exec_transcript(ex) : NULL;
}

void witness_add_echoes(struct executor *ex, struct bytes *session, size_t max_size,
                        shrink_test *test, void *context) {
    const struct sp_transcript *transcript = witness_run(ex, *session);
    uint8_t *room = xrealloc(NULL, max_size, 1);
    struct bytes spare = {room,
                          transcript ? echoes_rewrite(transcript, *session, room, max_size) : 0};
    if (spare.size && test(context, spare) == SHRINK_SAME) {
        struct bytes echoed = spare;
        spare = *session;
        *session = echoed;
    }
    free((void *)spare.data);
}
