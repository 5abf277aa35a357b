#include "sp_runtime/rewind/sessions.h"

#include "sp_runtime/rewind/cycle.h"
#include "sp_runtime/rewind/input.h"
#include "sp_runtime/rewind/shortcuts.h"

bool sp_sessions_rewind(void) {
    return sp_cycle_is_on();
}

void *sp_sessions_take_stack(void) {
    return sp_store_take(SP_GATE_STACK_BYTES);
}

void sp_sessions_begin(void) {
    if (sp_cycle_is_on() && !sp_cycle_take_first(NULL))
        sp_cycle_give_up();
}

void sp_sessions_note_frame(struct sp_frame *frame) {
    if (sp_cycle_is_on())
        sp_shortcut_make(frame);
}

void sp_sessions_mend_frame(struct sp_frame *frame) {
    sp_shortcut_follow(frame);
}

void sp_sessions_call(struct sp_call *call) {
    while (sp_cycle_is_on()) {
        enum sp_verdict verdict = sp_cycle_serve(call, 0);
        if (verdict == SP_SERVED)
            return;
        if (verdict == SP_NEEDS_FILE)
            sp_input_make_real();
        else
            sp_cycle_give_up();
    }
    sp_call_make(call);
}

void sp_sessions_pass(uint32_t reach, uint32_t end, bool can_save) {
    while (sp_cycle_is_on() && sp_input_nears_stop(reach, end))
        sp_cycle_take_middle(NULL, can_save);
}

void sp_sessions_finish(int exit_code) {
    if (!sp_cycle_is_on())
        sp_raw_exit(exit_code);
    sp_cycle_next(NULL, exit_code);
}

void sp_sessions_retry(void) {
    if (!sp_cycle_is_on())
        sp_abandon_run();
    sp_cycle_retry(NULL);
}

void sp_sessions_leave(void) {
    sp_cycle_leave();
}
