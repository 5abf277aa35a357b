// hazards.h: hooks the values that do harm if they are extreme: the size of an allocation, the
// length of a copy, an index and a divisor.
#ifndef LLVM_MODE_HAZARDS_H
#define LLVM_MODE_HAZARDS_H

#include "llvm_mode/hook_writer.h"

namespace sp {

/// After optimisation. Does nothing to an instruction that takes no such value.
void hookHazards(Instruction &I, HookWriter &Writer);

} // namespace sp

#endif
