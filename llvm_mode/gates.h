// gates.h: makes calls to hooks dormant. All those in a stretch of straight-line
// code move to one cold block, behind one test of the unit's gate word.
#ifndef LLVM_MODE_GATES_H
#define LLVM_MODE_GATES_H

#include "llvm_mode/unit.h"

namespace sp {

/// Each call to a hook, with the gates that wake it. The load of a check's answer and the select
/// that uses it are here too; while the hook is dormant, the select gives its last operand.
using HookCalls = DenseMap<Instruction *, uint32_t>;

void gateHookCalls(Function &F, const HookCalls &Calls, const Unit &Output);

} // namespace sp

#endif
