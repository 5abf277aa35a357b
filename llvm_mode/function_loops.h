// function_loops.h: questions about the loops of one function in unoptimised IR, where
// an index is still a variable in memory.
#ifndef LLVM_MODE_FUNCTION_LOOPS_H
#define LLVM_MODE_FUNCTION_LOOPS_H

#include "llvm_mode/compat.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace sp {

class FunctionLoops {
  public:
    explicit FunctionLoops(Function &F);

    /// Whether every round of the loop adds to or subtracts from the variable at `Address`.
    bool isIndexOf(const Loop &L, const Value *Address) const;

    /// Whether the compare is an exit test of a loop whose index is at `Address`.
    bool endsLoopOver(const CmpInst &Compare, const Value *Address) const;

    /// Whether the store is made in every round of its loop, at an address that moves with an
    /// index.
    bool sweeps(const StoreInst &Store, const Value *Address) const;

  private:
    bool runsEveryRound(const Instruction &I, const Loop &L) const;
    bool movesWithIndex(const Value *V, const Loop &L, unsigned Depth) const;

    DominatorTree Dominators;
    LoopInfo Loops;
    /// For each loop, the addresses of its indices.
    DenseMap<const Loop *, SmallVector<const Value *, 2>> Indices;
};

} // namespace sp

#endif
