// comparers.h: hooks the calls that compare, search, split or convert bytes of the input.
#ifndef LLVM_MODE_COMPARERS_H
#define LLVM_MODE_COMPARERS_H

#include "llvm_mode/hook_writer.h"

namespace sp {

/// Before optimisation, which cuts short strings up into integers.
void gatherComparedStrings(Function &F, Table &Constants);

/// Does nothing to any other call.
void hookComparer(CallBase &Call, Table &Constants, HookWriter &Writer);

} // namespace sp

#endif
