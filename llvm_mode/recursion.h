// recursion.h: the depth of functions that call themselves, directly or through others
// of their unit.
//
// Each call keeps its depth in its own stack frame. Just before a recursive call, the caller
// puts the next depth into a thread-local word; on entry, the callee takes it and leaves 0,
// which is what a call from outside finds. Nothing is undone on return, so longjmp and
// exceptions cannot upset the count, and tail calls stay tail calls. All of it is behind
// the variable's gate.
#ifndef LLVM_MODE_RECURSION_H
#define LLVM_MODE_RECURSION_H

#include "llvm_mode/gates.h"
#include "llvm_mode/markers.h"

namespace sp {

/// Before optimisation: gives each cycle of calls a variable named like `depth(insert)`.
void markRecursions(Module &M, ArrayRef<Function *> Functions, Table &Out);

/// After optimisation, for a marker that markRecursions left.
void lowerRecursionMarker(Marker M, Table &Probes, Unit &Output, HookCalls &Calls);

} // namespace sp

#endif
