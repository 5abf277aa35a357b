// probes.h: turns the markers that optimisation has left into calls to hooks.
#ifndef LLVM_MODE_PROBES_H
#define LLVM_MODE_PROBES_H

#include "llvm_mode/gates.h"

namespace sp {

void lowerMarkers(Function &F, Table &Probes, Unit &Output, HookCalls &Calls);

} // namespace sp

#endif
