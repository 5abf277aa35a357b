// selection.h: which functions are instrumented.
#ifndef LLVM_MODE_SELECTION_H
#define LLVM_MODE_SELECTION_H

#include "llvm_mode/compat.h"

namespace sp {

/// Before optimisation: applies the allow or deny list and the source's
/// attributes, and keeps the inliner from undoing the choice.
void selectFunctions(Module &M);

bool isSelected(const Function &F);
bool isStandardLibrary(const Function &F);

} // namespace sp

#endif
