/* gate.h: brings each system call of this thread to us instead of the kernel, wherever it is made.
 * It uses syscall user dispatch (Linux 5.11), which needs no privilege, is not inherited, and can
 * be switched off again. A call is served on a stack of the gate's own, so all of the target's
 * memory can be overwritten meanwhile.
 *
 * Code that serves a call and then goes on with the run must not use AVX, and so calls nothing in
 * libc: only the lower halves of the vector registers are put aside. */
#ifndef SP_RUNTIME_GATE_GATE_H
#define SP_RUNTIME_GATE_GATE_H

#include "sp_runtime/gate/call.h"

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

#define SP_GATE_STACK_BYTES (128 << 10)
#define SP_SYSCALL_SIZE 2

/* SIGSYS must go to sp_gate_trap() already. Returns false if the kernel refuses. */
bool sp_gate_open(sp_gate_server *serve, void *stack);

/* For a server that can do without its frame: opens the gate again, as a forked child must, and
 * calls the server with this number, on this stack. */
#define SP_NO_CALL 0x7370
_Noreturn void sp_gate_reenter(void *stack);

/* Has the target make the frame's call again. */
static inline void sp_frame_repeat(struct sp_frame *frame) {
    frame->call.result = frame->call.number;
    frame->resume_at -= SP_SYSCALL_SIZE;
}

/* For good. With a frame, the target then makes that call itself. */
void sp_gate_close(struct sp_frame *frame);

/* For the handler of SIGSYS. Returns false if the signal is not the gate's. */
bool sp_gate_trap(const siginfo_t *info, ucontext_t *context);

bool sp_gate_is_serving(void);

/* Where a shortcut jumps, with the address after a `syscall` instruction in rcx. */
uintptr_t sp_gate_entrance(void);

#endif
