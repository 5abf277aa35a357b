// loops.h: takes markers out of the innermost loops that only move data. Any
// marker would keep such a loop from being vectorised or turned into a memcpy.
#ifndef LLVM_MODE_LOOPS_H
#define LLVM_MODE_LOOPS_H

#include "llvm_mode/table.h"

#include "llvm/IR/PassManager.h"

namespace sp {

/// Runs between optimisations, and again when inlining has removed a loop's calls.
bool relieveLoops(Function &F, FunctionAnalysisManager &Analyses, const Table &Probes);

} // namespace sp

#endif
