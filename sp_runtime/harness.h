/* harness.h: what the driver for libFuzzer harnesses, which is an archive of its
 * own, asks of the runtime. */
#ifndef SP_RUNTIME_HARNESS_H
#define SP_RUNTIME_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Keeps a signature in the executable through --gc-sections. */
#define SP_KEEP(text) __asm__ volatile("" : : "r"(text))

struct sp_loans;

typedef size_t sp_mutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

#pragma GCC visibility push(default)

/* Starts the fork server, if there is to be one. Returns false if no fuzzer or tool runs us. */
bool __sp_harness_start(void);

/* What came with the present command to mutate, or NULL if there is none. `*is_new` says whether
 * this is the first call since. */
const struct sp_loans *__sp_harness_loans(bool *is_new);

/* For a sanitizer's death callback, of which a process has only one: notes where the run died. */
void __sp_harness_note_death(void);

/* Whether a served process should now run SP_WARM_UP_INPUT. */
bool __sp_harness_warm_up(void);

/* The driver reports a process that grows too large, so the runtime must not replace it first. */
void __sp_harness_watches_memory(void);

/* Defined by the driver, whose presence defers the fork server. NULL if the harness has none. */
sp_mutator *__sp_harness_mutator(void);

/* LLVMFuzzerCustomMutator or LLVMFuzzerCustomCrossOver, with LLVMFuzzerMutate seeded alike. */
sp_mutator __sp_harness_mutate;

#pragma GCC visibility pop

#endif
