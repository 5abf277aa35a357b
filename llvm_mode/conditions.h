// conditions.h: describes the branches that test a variable against a constant, in the format of
// sp_abi/condition.h. Variables have names only before optimisation and edges get their counters
// only after it, so a note on the branch carries the first half to the second.
#ifndef LLVM_MODE_CONDITIONS_H
#define LLVM_MODE_CONDITIONS_H

#include "sp_abi/condition.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"

#include <optional>

namespace sp {

using llvm::function_ref;

/// Before optimisation, for any terminator. `IdOf` tells which variable a load reads, if it is
/// one whose conditions are wanted.
void noteCondition(llvm::Instruction &Terminator,
                   function_ref<std::optional<uint64_t>(llvm::LoadInst &)> IdOf);

/// After optimisation; removes the notes. Critical edges must have been split, and `Counted`
/// holds the function's blocks that have counters, in their order.
std::vector<sp_condition> takeConditions(llvm::Function &F, const llvm::DominatorTree &Dominators,
                                         llvm::ArrayRef<llvm::BasicBlock *> Counted);

} // namespace sp

#endif
