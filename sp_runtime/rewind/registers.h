/* registers.h: a snapshot's registers, of which a frame has only a part. With no frame there are
 * none to keep, as in a server whose threads all wait. */
#ifndef SP_RUNTIME_REWIND_REGISTERS_H
#define SP_RUNTIME_REWIND_REGISTERS_H

#include "sp_runtime/gate/gate.h"
#include "sp_runtime/rewind/store.h"

/* Save them before any AVX is used. */
void sp_registers_save(struct sp_tape *tape, const struct sp_frame *frame);
void sp_registers_skip(struct sp_tape *tape, const struct sp_frame *frame);
void sp_registers_load(struct sp_tape *tape, struct sp_frame *frame);

#endif
