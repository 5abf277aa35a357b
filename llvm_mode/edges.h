// edges.h: gives a function's edges counters of their own.
#ifndef LLVM_MODE_EDGES_H
#define LLVM_MODE_EDGES_H

#include "llvm_mode/unit.h"

namespace sp {

/// Before optimisation: keeps branches and switches from becoming selects and
/// look-up tables, in which no counter could see the choice.
void preserveBranches(Function &F);

/// Before optimisation: keeps the test of `while (__AFL_LOOP(n))` in one place. With a copy in
/// front of the loop, a process's first run would take another edge than the rest.
void preservePersistentLoop(Module &M);

/// After optimisation.
void countEdges(Function &F, SourceMap &Source, Unit &Output);

/// Whether the block is all a sanitizer's: a part of a check, or its report.
bool isSanitizerCode(const BasicBlock &Block);

/// Where a block goes on to, if its only other way out is an exception or a
/// sanitizer's report. Neither is a choice that the source makes.
BasicBlock *usualSuccessor(BasicBlock &Block);

/// The block that merely carries on from this one.
BasicBlock *continuationOf(BasicBlock &Block);

} // namespace sp

#endif
