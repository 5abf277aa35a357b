/* commands.h: the target's side of the fuzzer's commands. Whichever process is to run the next
 * input waits for it; no two wait at once. */
#ifndef SP_RUNTIME_COMMANDS_H
#define SP_RUNTIME_COMMANDS_H

#include "sp_abi/futex.h"
#include "sp_runtime/runtime.h"

/* Answers now, though inputs may be left. */
static inline void sp_command_answer(void) {
    sp_futex_post(&sp_rt.shared->work.progress.answered,
                  sp_futex_read(&sp_rt.shared->control.command.serial));
}

/* Answers the command if it is carried out, and sleeps until there is an input. */
static inline void sp_command_await_input(void) {
    const struct sp_command *command = &sp_rt.shared->control.command;
    const struct sp_progress *progress = &sp_rt.shared->work.progress;
    for (;;) {
        uint32_t serial = sp_futex_read(&command->serial);
        if (progress->answered == serial)
            sp_futex_wait(&command->serial, serial, NULL);
        else if (progress->cursor.next_input < command->end &&
                 progress->cursor.record_bytes <= SP_RECORDS_FLUSH)
            return;
        else
            sp_futex_post(&sp_rt.shared->work.progress.answered, serial);
    }
}

#endif
