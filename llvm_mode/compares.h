// compares.h: hooks the compares that input may have to satisfy, and gathers
// their constants for the automatic dictionary.
#ifndef LLVM_MODE_COMPARES_H
#define LLVM_MODE_COMPARES_H

#include "llvm_mode/hook_writer.h"

namespace sp {

/// After optimisation, so that a compare which it has expanded or merged is seen as it runs.
/// Does nothing to any other instruction.
void hookCompare(Instruction &I, Table &Constants, HookWriter &Writer);

} // namespace sp

#endif
