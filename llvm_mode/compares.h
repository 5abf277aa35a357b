// compares.h: hooks the compares that input may have to satisfy, and gathers
// their constants for the automatic dictionary.
#ifndef LLVM_MODE_COMPARES_H
#define LLVM_MODE_COMPARES_H

#include "llvm_mode/gates.h"

namespace sp {

/// Before optimisation, which cuts short strings up into integers.
void gatherComparedStrings(Function &F, Table &Constants);

/// After optimisation, so that a compare which it has expanded or merged is seen as it runs.
void hookCompares(Function &F, Table &Constants, Unit &Output, HookCalls &Calls);

/// Appends the constants to the file that AFL_LLVM_DICT2FILE names, if it is set.
void writeDictionaryFile(const Table &Constants, LLVMContext &Context);

} // namespace sp

#endif
