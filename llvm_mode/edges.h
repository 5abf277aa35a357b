// edges.h: gives a function's edges counters of their own.
#ifndef LLVM_MODE_EDGES_H
#define LLVM_MODE_EDGES_H

#include "llvm_mode/unit.h"

namespace sp {

/// Before optimisation: keeps branches and switches from becoming selects and
/// look-up tables, in which no counter could see the choice.
void preserveBranches(Function &F);

/// After optimisation.
void countEdges(Function &F, Unit &Output);

/// Whether the block is all a sanitizer's: a part of a check, or its report.
bool isSanitizerCode(const BasicBlock &Block);

} // namespace sp

#endif
