#include "sp_runtime/rewind/registers.h"

/* For XSAVE: x87, SSE, AVX, AVX-512 and protection keys, and the room that they take. */
#define VECTOR_PARTS 0x2e7
#define VECTOR_BYTES 3072
#define XSAVE_HEADER 512

/* A CPU with AVX2 has XSAVE. */
void sp_registers_save(struct sp_tape *tape, const struct sp_frame *frame) {
    if (!frame)
        return;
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

void sp_registers_skip(struct sp_tape *tape, const struct sp_frame *frame) {
    if (!frame)
        return;
    sp_tape_next(tape, sizeof(struct sp_frame));
    sp_tape_next(tape, VECTOR_BYTES);
}

void sp_registers_load(struct sp_tape *tape, struct sp_frame *frame) {
    if (!frame)
        return;
    sp_copy(frame, sp_tape_next(tape, sizeof *frame), sizeof *frame);
    const uint8_t *vectors = sp_tape_next(tape, VECTOR_BYTES);
    if (sp_rt.scan->wide)
        __asm__ volatile("xrstor64 (%0)" : : "r"(vectors), "a"(VECTOR_PARTS), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 (%0)" : : "r"(vectors) : "memory");
}
