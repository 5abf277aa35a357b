// sizes.h: knows the operations that allocate, copy or read a given amount of memory.
#ifndef LLVM_MODE_SIZES_H
#define LLVM_MODE_SIZES_H

#include "llvm_mode/compat.h"

namespace sp {

/// Whether the operand is the size of an allocation, or the length of a copy or a read.
bool isSizeOperand(const Use &Operand);

} // namespace sp

#endif
