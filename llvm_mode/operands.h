// operands.h: values that no input can hold, and that are therefore not worth a hook.
#ifndef LLVM_MODE_OPERANDS_H
#define LLVM_MODE_OPERANDS_H

#include "llvm_mode/compat.h"

#include "llvm/IR/PatternMatch.h"

namespace sp {

/// A value that only counts, such as the index of a loop.
inline bool isCounter(Value *V) {
    using namespace PatternMatch;
    while (isa<CastInst>(V))
        V = cast<CastInst>(V)->getOperand(0);
    Value *Base = V;
    if (!match(V, m_Add(m_Value(Base), m_ConstantInt())))
        Base = V;
    auto *Phi = dyn_cast<PHINode>(Base);
    return Phi && any_of(Phi->incoming_values(), [&](Value *Next) {
               return match(Next, m_Add(m_Specific(Phi), m_ConstantInt()));
           });
}

/// A distance between pointers, or an address as a number.
inline bool isAboutAddresses(Value *V, unsigned Depth = 3) {
    auto *Operation = dyn_cast<BinaryOperator>(V);
    return isa<PtrToIntOperator>(V) || (Operation && Depth &&
                                        (isAboutAddresses(Operation->getOperand(0), Depth - 1) ||
                                         isAboutAddresses(Operation->getOperand(1), Depth - 1)));
}

} // namespace sp

#endif
