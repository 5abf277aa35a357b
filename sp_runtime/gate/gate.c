#include "sp_runtime/gate/gate.h"

#include <linux/audit.h>

/* Older headers lack these. */
#define SET_DISPATCH 59
#define DISPATCHED_CODE 2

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
        /* These let a stack be traced from the server into the target. Each gives where a register
         * is in the frame, by DWARF's number for it. */
        "    .cfi_startproc simple\n"
        "    .cfi_escape 0x0f, 4, 0x77, 0x80, 3, 6\n"
        "    .irp place, \"3,3,0x77,0xc0\", \"6,3,0x77,0xc8\", \"12,3,0x77,0xd0\", "
        "\"13,3,0x77,0xd8\", \"14,3,0x77,0xe0\", \"15,3,0x77,0xe8\", \"16,3,0x77,0xf8\"\n"
        "    .cfi_escape 0x10, \\place, 2\n"
        "    .endr\n"
        "    call sp_gate_serve\n"
        "    .cfi_endproc\n"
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

static bool prepare(void *stack) {
    sp_gate_stack = (uint8_t *)stack + SP_GATE_STACK_BYTES - sizeof(struct sp_frame) % 16;
    return SP_RAW(prctl, SET_DISPATCH, true, 0, 0, &sp_gate_traps) == 0;
}

bool sp_gate_open(sp_gate_server *serve, void *stack) {
    server = serve;
    sp_gate_traps = prepare(stack);
    return sp_gate_traps;
}

void sp_gate_reenter(void *stack) {
    if (!prepare(stack))
        sp_raw_exit(1);
    __asm__ volatile("jmp sp_gate_enter" : : "a"(SP_NO_CALL), "c"(0) : "memory");
    __builtin_unreachable();
}

void sp_gate_close(struct sp_frame *frame) {
    sp_gate_traps = false;
    server = NULL;
    SP_RAW(prctl, SET_DISPATCH, false);
    if (frame)
        sp_frame_repeat(frame);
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

__asm__(".text\n"
        ".globl sp_signal_return\n"
        ".hidden sp_signal_return\n"
        "sp_signal_return:\n"
        "    mov $15, %eax\n" /* rt_sigreturn */
        "    syscall\n");

uintptr_t sp_gate_entrance(void) {
    return (uintptr_t)sp_gate_shortcut;
}
