/* Gives each new thread a stack for signals, without which its stack overflow could not be
 * reported. A sanitizer does that itself. */
#include "sp_abi/raw.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

#define STACK_BYTES (64 << 10)

/* Before glibc 2.34 these are in a library that only programs with threads load. */
#pragma weak pthread_key_create
#pragma weak pthread_once
#pragma weak pthread_setspecific
__attribute__((weak)) void __sanitizer_print_stack_trace(void);

/* It lies at the start of the stack, until the thread has read it. */
struct start {
    void *(*routine)(void *);
    void *argument;
};

static pthread_key_t stacks;

static void drop_stack(void *stack) {
    SP_RAW(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE});
    SP_RAW(munmap, stack, STACK_BYTES);
}

static void make_key(void) {
    pthread_key_create(&stacks, drop_stack);
}

static void *begin_thread(void *stack) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct start start = *(struct start *)stack;
    stack_t for_signals = {.ss_sp = stack, .ss_size = STACK_BYTES};
    pthread_once(&once, make_key);
    pthread_setspecific(stacks, stack);
    SP_RAW(sigaltstack, &for_signals);
    return start.routine(start.argument);
}

__attribute__((visibility("default"))) int pthread_create(pthread_t *thread,
                                                          const pthread_attr_t *attributes,
                                                          void *(*routine)(void *),
                                                          void *argument) {
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    if (!create)
        return ENOSYS;
    struct start *stack =
        __sanitizer_print_stack_trace ? NULL : sp_raw_memory(STACK_BYTES, MAP_PRIVATE);
    if (!stack)
        return create(thread, attributes, routine, argument);
    *stack = (struct start){routine, argument};
    int error = create(thread, attributes, begin_thread, stack);
    if (error)
        SP_RAW(munmap, stack, STACK_BYTES);
    return error;
}
