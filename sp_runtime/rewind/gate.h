/* gate.h: brings each system call of this thread to us instead of the kernel, wherever it is made.
 * It uses syscall user dispatch (Linux 5.11), which needs no privilege, is not inherited, and can
 * be switched off again. A call is served on a stack in the store, so all of the target's memory
 * can be overwritten meanwhile.
 *
 * Code that serves a call and then goes on with the run must not use AVX, and so calls nothing in
 * libc: only the lower halves of the vector registers are put aside. */
#ifndef SP_RUNTIME_REWIND_GATE_H
#define SP_RUNTIME_REWIND_GATE_H

#include "sp_runtime/rewind/call.h"
#include "sp_runtime/rewind/store.h"

#include <ucontext.h>

/* The target's registers at a call. The assembly in gate.c knows this layout. */
struct sp_frame {
    uint8_t vectors[256];
    struct sp_call call;
    long preserved[6], flags;
    uintptr_t resume_at, stack;
};

/* The target goes on from whatever the frame holds when this returns. */
typedef void sp_gate_server(struct sp_frame *frame);

/* SIGSYS must go to sp_gate_trap() already. Returns false if the kernel refuses. */
bool sp_gate_open(sp_gate_server *serve);

/* For good. With a frame, the target then makes that call itself. */
void sp_gate_close(struct sp_frame *frame);

/* For the handler of SIGSYS. Returns false if the signal is not the gate's. */
bool sp_gate_trap(const siginfo_t *info, ucontext_t *context);

bool sp_gate_is_serving(void);

/* Where a shortcut jumps, with the address after a `syscall` instruction in rcx. */
uintptr_t sp_gate_entrance(void);

/* All registers, of which `frame` has only a part. Save them before any AVX is used. */
void sp_registers_save(struct sp_tape *tape, const struct sp_frame *frame);
void sp_registers_skip(struct sp_tape *tape);
void sp_registers_load(struct sp_tape *tape, struct sp_frame *frame);

#endif
