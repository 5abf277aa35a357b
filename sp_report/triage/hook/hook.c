/* The library that hook.h describes. It runs in a process whose heap may be
 * ruined, so it allocates nothing after its constructor. */
#include "sp_report/triage/hook.h"

#include "sp_abi/raw.h"
#include "sp_report/triage/hook/hiding.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#define NEAR_STACK (256 << 10)

static const char *const kinds[] = {
    [SIGSEGV] = "SEGV", [SIGBUS] = "BUS",   [SIGABRT] = "ABRT", [SIGFPE] = "FPE",
    [SIGILL] = "ILL",   [SIGTRAP] = "TRAP", [SIGSYS] = "SYS",   [HOOK_HANG_SIGNAL] = HOOK_HANG_KIND,
};

static char report_path[PATH_MAX], program_path[PATH_MAX];
static char handler_stack[128 << 10];

/* It tells more than we can, except about a call through a bad pointer. */
static void (*sanitizer_handler)(int, siginfo_t *, void *);

/* Static, so that a second fault, in unwinding a ruined stack, finds how far we got. */
static struct {
    int signal;
    const char *kind;
    uintptr_t address, pc;
    uintptr_t frames[HOOK_FRAME_LIMIT];
    size_t depth;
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
    while (first < HOOK_FRAME_LIMIT && crash.frames[first] != crash.pc)
        first++;
    first = crash.pc && first < HOOK_FRAME_LIMIT ? first : 2;
    for (int i = first; i < HOOK_FRAME_LIMIT && crash.frames[i] && size < sizeof text; i++) {
        /* A return address may already belong to the line after the call. */
        struct place place = {crash.frames[i] - (i > first), 0, "<null>"};
        dl_iterate_phdr(find_module, &place);
        size += (size_t)snprintf(text + size, sizeof text - size, "    #%d 0x%zx (%s+0x%zx)\n",
                                 i - first, (size_t)place.address, place.module,
                                 (size_t)(place.address - place.base));
    }
    /* The target may have moved its stderr, or shut itself away from the file. */
    long fd = SP_RAW(openat, AT_FDCWD, report_path, O_WRONLY | O_APPEND);
    SP_RAW(write, fd < 0 ? STDERR_FILENO : fd, text, size < sizeof text ? size : sizeof text);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *unused) {
    (void)unused;
    crash.frames[crash.depth++] = _Unwind_GetIP(frame);
    return crash.depth < HOOK_FRAME_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Both are 0 on a CPU that we do not know. */
struct registers {
    uintptr_t pc, sp;
};

/* After a call through a bad pointer there is nothing to unwind from. With `to_caller`
 * the context is changed to look as if the calling instruction had faulted. */
static struct registers read_registers(ucontext_t *context, bool to_caller) {
#if defined(__x86_64__)
    greg_t *registers = context->uc_mcontext.gregs;
    if (to_caller) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        registers[REG_RIP] = *(greg_t *)registers[REG_RSP] - 1;
        registers[REG_RSP] += sizeof(greg_t);
    }
    return (struct registers){registers[REG_RIP], registers[REG_RSP]};
#elif defined(__aarch64__)
    if (to_caller)
        context->uc_mcontext.pc = context->uc_mcontext.regs[30] - 4;
    return (struct registers){context->uc_mcontext.pc, context->uc_mcontext.sp};
#else
    (void)context, (void)to_caller;
    return (struct registers){0};
#endif
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    struct registers at = read_registers(context, false);
    bool bad_call = number == SIGSEGV && at.sp && at.pc == (uintptr_t)info->si_addr;
    if (number == SIGSEGV && sanitizer_handler && !bad_call && !crash.signal) {
        sanitizer_handler(number, info, context);
        return;
    }
    if (!crash.signal) {
        crash.signal = number;
        crash.kind = kinds[number];
        crash.address = (uintptr_t)info->si_addr;
        crash.pc = read_registers(context, bad_call).pc;
        if (number == SIGSEGV && at.sp && crash.address - at.sp + NEAR_STACK < 2 * NEAR_STACK)
            crash.kind = "stack-overflow";
        _Unwind_Backtrace(add_frame, NULL);
    }
    signal(number, SIG_DFL);
    signal(crash.signal, SIG_DFL);
    write_report();
    SP_RAW(tgkill, SP_RAW(getpid, 0), SP_RAW(gettid, 0), crash.signal);
}

__attribute__((constructor)) static void install(void) {
    const char *path = take_variables();
    if (!path ||
        SP_RAW(readlinkat, AT_FDCWD, "/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        return;
    snprintf(report_path, sizeof report_path, "%s", path);

    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    static const struct sigaction ours = {.sa_sigaction = on_fatal_signal,
                                          .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    for (int number = 0; number < (int)(sizeof kinds / sizeof *kinds); number++) {
        struct sigaction present;
        if (!kinds[number] || sigaction(number, NULL, &present) != 0)
            continue;
        if (number == SIGSEGV && present.sa_flags & SA_SIGINFO)
            sanitizer_handler = present.sa_sigaction;
        if (present.sa_handler == SIG_DFL || (number == SIGSEGV && sanitizer_handler))
            sigaction(number, &ours, NULL);
    }
}
