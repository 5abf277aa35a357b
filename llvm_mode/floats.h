// floats.h: probing floating-point values without a trace in the program's floating-point state.
// A conversion or a sum of ours could set a flag that the program tests, or raise a trap.
#ifndef LLVM_MODE_FLOATS_H
#define LLVM_MODE_FLOATS_H

#include "llvm_mode/compat.h"

namespace sp {

/// A float or double as 64 bits, by integer instructions alone: rounded towards zero,
/// held within the range, and 0 for a NaN.
Value *truncateQuietly(IRBuilderBase &Builder, Value *Real);

/// After optimisation: removes the floating-point arithmetic that only markers keep alive, and
/// those markers. A plain build would not do that arithmetic at all.
void dropArithmeticOfMarkers(Function &F);

} // namespace sp

#endif
