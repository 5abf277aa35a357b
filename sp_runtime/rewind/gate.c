#include "sp_runtime/rewind/gate.h"

#include <linux/audit.h>

/* Older headers lack these. */
#define SET_DISPATCH 59
#define DISPATCHED_CODE 2

#define STACK_BYTES (64 << 10)
#define SYSCALL_SIZE 2

/* For XSAVE: x87, SSE, AVX, AVX-512 and protection keys, and the room that they take. */
#define VECTOR_PARTS 0x2e7
#define VECTOR_BYTES 3072
#define XSAVE_HEADER 512

/* The kernel reads `sp_gate_traps` at each call. It is 0 while one is served, and so at any
 * snapshot. */
volatile uint8_t sp_gate_traps;
uint8_t *sp_gate_stack;
void sp_gate_shortcut(void), sp_gate_enter(void);
bool sp_gate_serve(struct sp_frame *frame);

static sp_gate_server *server;

/* A `syscall` instruction destroys rcx and r11, so those two are ours. */
__asm__(".text\n"
        ".globl sp_gate_shortcut, sp_gate_enter\n"
        ".hidden sp_gate_shortcut, sp_gate_enter\n"
        "1:  sub $2, %rcx\n"
        "    jmp *%rcx\n"
        "sp_gate_shortcut:\n"
        "    cmpb $0, sp_gate_traps(%rip)\n"
        "    je 1b\n"
        "    movb $0, sp_gate_traps(%rip)\n"
        "sp_gate_enter:\n"
        "    mov %rsp, %r11\n"
        "    mov sp_gate_stack(%rip), %rsp\n"
        "    push %r11\n"
        "    push %rcx\n"
        "    pushfq\n"
        "    .irp name, r15, r14, r13, r12, rbp, rbx, rax, r9, r8, r10, rdx, rsi, rdi, rax\n"
        "    push %\\name\n"
        "    .endr\n"
        "    sub $256, %rsp\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps %xmm\\n, 16*\\n(%rsp)\n"
        "    .endr\n"
        "    cld\n"
        "    mov %rsp, %rdi\n"
        "    call sp_gate_serve\n"
        "    mov %eax, %r11d\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    movaps 16*\\n(%rsp), %xmm\\n\n"
        "    .endr\n"
        "    add $264, %rsp\n"
        "    .irp name, rdi, rsi, rdx, r10, r8, r9, rax, rbx, rbp, r12, r13, r14, r15\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    popfq\n"
        "    pop %rcx\n"
        "    pop %rsp\n"
        "    mov %r11b, sp_gate_traps(%rip)\n"
        "    jmp *%rcx\n");

/* Returns whether the gate is still open. */
bool sp_gate_serve(struct sp_frame *frame) {
    server(frame);
    return server != NULL;
}

bool sp_gate_open(sp_gate_server *serve) {
    uint8_t *top = (uint8_t *)sp_store_take(STACK_BYTES) + STACK_BYTES;
    sp_gate_stack = top - sizeof(struct sp_frame) % 16;
    server = serve;
    sp_gate_traps = SP_RAW(prctl, SET_DISPATCH, true, 0, 0, &sp_gate_traps) == 0;
    return sp_gate_traps;
}

void sp_gate_close(struct sp_frame *frame) {
    sp_gate_traps = false;
    server = NULL;
    SP_RAW(prctl, SET_DISPATCH, false);
    if (frame) {
        frame->call.result = frame->call.number;
        frame->resume_at -= SYSCALL_SIZE;
    }
}

/* The call is served once the handler has returned, so that the signal leaves no trace. */
bool sp_gate_trap(const siginfo_t *info, ucontext_t *context) {
    if (info->si_code != DISPATCHED_CODE)
        return false;
    sp_gate_traps = false;
    if (info->si_arch != AUDIT_ARCH_X86_64) /* From `int 0x80`, whose numbers differ. */
        sp_abandon_run();
    greg_t *registers = context->uc_mcontext.gregs;
    registers[REG_RCX] = registers[REG_RIP];
    registers[REG_RIP] = (greg_t)sp_gate_enter;
    return true;
}

bool sp_gate_is_serving(void) {
    return !sp_gate_traps;
}

uintptr_t sp_gate_entrance(void) {
    return (uintptr_t)sp_gate_shortcut;
}

/* A CPU with AVX2 has XSAVE. */
void sp_registers_save(struct sp_tape *tape, const struct sp_frame *frame) {
    sp_tape_write(tape, frame, sizeof *frame);
    uint8_t *vectors = sp_tape_next(tape, VECTOR_BYTES);
    if (!vectors)
        return;
    sp_zero(vectors + XSAVE_HEADER, 64);
    if (sp_rt.scan->wide)
        __asm__ volatile("xsave64 (%0)" : : "r"(vectors), "a"(VECTOR_PARTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxsave64 (%0)" : : "r"(vectors) : "memory");
}

void sp_registers_skip(struct sp_tape *tape) {
    sp_tape_next(tape, sizeof(struct sp_frame));
    sp_tape_next(tape, VECTOR_BYTES);
}

void sp_registers_load(struct sp_tape *tape, struct sp_frame *frame) {
    sp_copy(frame, sp_tape_next(tape, sizeof *frame), sizeof *frame);
    const uint8_t *vectors = sp_tape_next(tape, VECTOR_BYTES);
    if (sp_rt.scan->wide)
        __asm__ volatile("xrstor64 (%0)" : : "r"(vectors), "a"(VECTOR_PARTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(vectors) : "memory");
}
