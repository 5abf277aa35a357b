/* The library that hook.h describes. It runs in a process whose heap may be
 * ruined, so it allocates nothing after its constructor. */
#include "sp_report/triage/hook.h"

#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

#define NEAR_STACK (256 << 10)

static const char *const kinds[] = {
    [SIGSEGV] = "SEGV", [SIGBUS] = "BUS",   [SIGABRT] = "ABRT", [SIGFPE] = "FPE",
    [SIGILL] = "ILL",   [SIGTRAP] = "TRAP", [SIGSYS] = "SYS",
};

static char report_path[PATH_MAX], program_path[PATH_MAX];
static char handler_stack[128 << 10];

/* Static, so that a second fault, in unwinding a ruined stack, finds how far we got. */
static struct {
    int signal;
    const char *kind;
    uintptr_t address, pc;
    void *frames[HOOK_FRAME_LIMIT];
} crash;

struct place {
    uintptr_t address, base;
    const char *module;
};

static int find_module(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct place *place = context;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            place->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            place->base = module->dlpi_addr;
            place->module = *module->dlpi_name ? module->dlpi_name : program_path;
            return 1;
        }
    }
    return 0;
}

static void write_report(void) {
    static char text[HOOK_FRAME_LIMIT * 512];
    size_t size = (size_t)snprintf(text, sizeof text, "\n" HOOK_HEADER "%s", crash.kind);
    if (crash.signal == SIGSEGV || crash.signal == SIGBUS)
        size += (size_t)sprintf(text + size, " on address 0x%zx", (size_t)crash.address);
    text[size++] = '\n';

    /* Before the interrupted instruction come our own frames. */
    int first = 0;
    while (first < HOOK_FRAME_LIMIT && (uintptr_t)crash.frames[first] != crash.pc)
        first++;
    first = crash.pc && first < HOOK_FRAME_LIMIT ? first : 2;
    for (int i = first; i < HOOK_FRAME_LIMIT && crash.frames[i] && size < sizeof text; i++) {
        /* A return address may already belong to the line after the call. */
        struct place place = {(uintptr_t)crash.frames[i] - (i > first), 0, "<null>"};
        dl_iterate_phdr(find_module, &place);
        size += (size_t)snprintf(text + size, sizeof text - size, "    #%d 0x%zx (%s+0x%zx)\n",
                                 i - first, (size_t)place.address, place.module,
                                 (size_t)(place.address - place.base));
    }
    int fd = open(report_path, O_WRONLY | O_APPEND);
    if (fd >= 0 && write(fd, text, size < sizeof text ? size : sizeof text) >= 0)
        close(fd);
}

/* Returns the stack pointer and sets crash.pc; both are 0 on other CPUs. After a
 * call through a bad pointer there is nothing to unwind from, so the caller is
 * made to look like the interrupted code. */
static uintptr_t read_registers(ucontext_t *context) {
#if defined(__x86_64__)
    greg_t *registers = context->uc_mcontext.gregs;
    if (crash.signal == SIGSEGV && (uintptr_t)registers[REG_RIP] == crash.address) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
    crash.pc = (uintptr_t)registers[REG_RIP];
    return (uintptr_t)registers[REG_RSP];
#elif defined(__aarch64__)
    if (crash.signal == SIGSEGV && context->uc_mcontext.pc == crash.address)
        context->uc_mcontext.pc = context->uc_mcontext.regs[30] - 4;
    crash.pc = context->uc_mcontext.pc;
    return context->uc_mcontext.sp;
#else
    (void)context;
    return 0;
#endif
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    if (!crash.signal) {
        crash.signal = number;
        crash.kind = kinds[number];
        crash.address = (uintptr_t)info->si_addr;
        uintptr_t stack = read_registers(context);
        if (number == SIGSEGV && stack && crash.address - stack + NEAR_STACK < 2 * NEAR_STACK)
            crash.kind = "stack-overflow";
        backtrace(crash.frames, HOOK_FRAME_LIMIT);
    }
    signal(number, SIG_DFL);
    signal(crash.signal, SIG_DFL);
    write_report();
    raise(crash.signal);
}

__attribute__((constructor)) static void install(void) {
    const char *path = getenv(HOOK_FILE_VARIABLE);
    if (!path || readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        return;
    snprintf(report_path, sizeof report_path, "%s", path);
    void *unused;
    backtrace(&unused, 1); /* The first call loads the unwinder. */

    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    static const struct sigaction ours = {.sa_sigaction = on_fatal_signal,
                                          .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (int number = 0; number < (int)(sizeof kinds / sizeof *kinds); number++) {
        struct sigaction present; /* A sanitizer's handler tells more than ours. */
        if (kinds[number] && sigaction(number, NULL, &present) == 0 &&
            present.sa_handler == SIG_DFL)
            sigaction(number, &ours, NULL);
    }
}
