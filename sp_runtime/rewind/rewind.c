#include "sp_runtime/rewind/rewind.h"

#include "sp_runtime/rewind/cuts.h"
#include "sp_runtime/rewind/cycle.h"
#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/shortcuts.h"

void sp_rewind_prepare(void) {
    sp_cycle_prepare();
}

static void give_up(struct sp_frame *frame) {
    sp_gate_close(frame);
    sp_cycle_give_up();
}

void sp_rewind_end(void) {
    if (sp_cycle_is_on())
        give_up(NULL);
}

/* Returns once the frame holds the answer to a call, perhaps of another run. */
static void serve(struct sp_frame *frame) {
    if (sp_cycle_has_snapshot())
        sp_shortcut_make(frame);
    while (sp_cycle_is_on()) {
        enum sp_verdict verdict = sp_cycle_serve(&frame->call, frame->stack);
        if (verdict == SP_SERVED)
            return;
        if (verdict == SP_NEEDS_SNAPSHOT) {
            if (!sp_cycle_take_first(frame))
                give_up(frame);
        } else if (verdict == SP_AT_STOP) {
            sp_cycle_take_middle(frame, true);
        } else if (!sp_cuts_may_commit(&frame->call)) {
            sp_cycle_retry(frame);
        } else if (verdict == SP_NEEDS_FILE) {
            sp_input_make_real();
        } else if (verdict == SP_EXITS) {
            sp_cycle_next(frame, (int)frame->call.arg[0]);
        } else {
            give_up(frame);
        }
    }
}

/* A server has the gate open already, and no real signal but a fatal one. */
void sp_rewind_begin(const struct sp_input_file *file) {
    if (sp_cycle_open(file, file ? sp_rewind_end : sp_abandon_run) && file &&
        !sp_gate_open(serve, sp_store_take(SP_GATE_STACK_BYTES))) {
        sp_obstructed(SP_OBSTACLE_DISPATCH);
        give_up(NULL);
    }
}
