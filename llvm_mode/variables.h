// variables.h: leaves a marker at each write to a variable. It must run before
// optimisation, which erases most variables.
#ifndef LLVM_MODE_VARIABLES_H
#define LLVM_MODE_VARIABLES_H

#include "llvm_mode/places.h"
#include "llvm_mode/table.h"

namespace sp {

void markVariables(Module &M, const Layout &Types, const Places &Pointers, Table &Variables);

} // namespace sp

#endif
