// reads.h: what becomes of a value that the program reads from a variable.
#ifndef LLVM_MODE_READS_H
#define LLVM_MODE_READS_H

#include "llvm/IR/Instructions.h"

namespace sp {

/// Whether two addresses are computed alike. Before optimisation, each mention of a
/// variable computes its address afresh.
bool isSamePlace(const llvm::Value *A, const llvm::Value *B, unsigned Depth = 0);

/// Returns SP_VARIABLE_DECIDES if the value reaches a branch or an index within its
/// function, else SP_VARIABLE_HANDED_ON if it leaves for a call, a caller or another
/// variable, else 0. A counter that is only ever added to has neither.
uint8_t influenceOf(const llvm::LoadInst &Load);

} // namespace sp

#endif
