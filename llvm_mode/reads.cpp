#include "llvm_mode/reads.h"

#include "sp_abi/table.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace sp {
namespace {

bool decidesBy(const User &U, const Value *V) {
    if (const auto *Element = dyn_cast<GetElementPtrInst>(&U))
        return Element->getPointerOperand() != V;
    const auto *Choice = dyn_cast<SelectInst>(&U);
    return isa<BranchInst>(U) || isa<SwitchInst>(U) || (Choice && Choice->getCondition() == V);
}

} // namespace

bool isSamePlace(const Value *A, const Value *B, unsigned Depth) {
    const auto *First = dyn_cast<Instruction>(A), *Second = dyn_cast<Instruction>(B);
    if (A == B || !First || !Second || Depth > 6)
        return A == B;
    if (isa<AllocaInst>(A) || isa<CallBase>(A) || !First->isSameOperationAs(Second))
        return false;
    for (unsigned I = 0; I < First->getNumOperands(); I++)
        if (!isSamePlace(First->getOperand(I), Second->getOperand(I), Depth + 1))
            return false;
    return true;
}

uint8_t influenceOf(const LoadInst &Load) {
    constexpr size_t ValueLimit = 48;
    SmallSetVector<const Value *, 16> Reached;
    Reached.insert(&Load);
    uint8_t Influence = 0;
    for (size_t I = 0; I < Reached.size(); I++) {
        if (I == ValueLimit)
            return SP_VARIABLE_HANDED_ON;
        for (const User *U : Reached[I]->users()) {
            if (decidesBy(*U, Reached[I]))
                return SP_VARIABLE_DECIDES;
            const auto *Store = dyn_cast<StoreInst>(U);
            if (isa<CallBase>(U) || isa<ReturnInst>(U)) {
                Influence = SP_VARIABLE_HANDED_ON;
            } else if (!Store) {
                Reached.insert(U);
            } else if (Store->getValueOperand() == Reached[I] &&
                       !isSamePlace(Store->getPointerOperand(), Load.getPointerOperand())) {
                Influence = SP_VARIABLE_HANDED_ON;
                // The users of a local are its loads, which carry the value on.
                if (isa<AllocaInst>(Store->getPointerOperand()))
                    Reached.insert(Store->getPointerOperand());
            }
        }
    }
    return Influence;
}

} // namespace sp
