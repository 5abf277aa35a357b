#include "llvm_mode/hazards.h"

#include "llvm_mode/operands.h"
#include "llvm_mode/sizes.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/Support/KnownBits.h"

namespace sp {
namespace {

/// A shorter array at the end of a struct is mostly longer in truth.
constexpr uint64_t ShortestArray = 2;

bool mayComeFromInput(Value *V) {
    return V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() <= 64 &&
           !isa<Constant>(V) && !isCounter(V);
}

void hookValue(HookWriter &Writer, sp_hazard Kind, Value *Wide, uint64_t Limit = 0) {
    Writer.call(Hook::Hazard, {Writer.getInt32(Kind), Wide, Writer.getInt64(Limit)});
}

/// An index of one byte is mostly that of a table with room for all, and in the hottest loops.
void hookIndices(GetElementPtrInst &Address, HookWriter &Writer) {
    const DataLayout &Layout = Address.getModule()->getDataLayout();
    uint64_t Elements = 0; // Of the array that the next index goes into.
    for (auto Step = gep_type_begin(Address); Step != gep_type_end(Address); ++Step) {
        Value *Index = Step.getOperand();
        bool IsBounded = Elements >= ShortestArray;
        if (mayComeFromInput(Index) && !isAboutAddresses(Index) &&
            computeKnownBits(Index, Layout).getMaxValue().uge(IsBounded ? Elements : 256))
            hookValue(Writer, IsBounded ? SP_HAZARD_INDEX : SP_HAZARD_EXTENT,
                      Writer.CreateSExt(Index, Writer.getInt64Ty()), Elements);
        auto *Array = dyn_cast<ArrayType>(Step.getIndexedType());
        Elements = Array ? Array->getNumElements() : 0;
    }
}

void hookCopy(MemIntrinsic &Copy, HookWriter &Writer) {
    auto *Transfer = dyn_cast<MemTransferInst>(&Copy);
    if (isa<Constant>(Copy.getLength()) || Copy.getDestAddressSpace() ||
        (Transfer && Transfer->getSourceAddressSpace()))
        return;
    Value *To = Writer.asBytes(Copy.getRawDest());
    Value *From =
        Transfer ? Writer.asBytes(Transfer->getRawSource()) : Constant::getNullValue(To->getType());
    Writer.call(Hook::Copy, {To, From, Writer.widen(Copy.getLength())});
}

} // namespace

void hookHazards(Instruction &I, HookWriter &Writer) {
    if (I.getMetadata("nosanitize"))
        return;
    Writer.SetInsertPoint(&I);
    if (I.isIntDivRem()) {
        bool IsSigned = I.getOpcode() == Instruction::SDiv || I.getOpcode() == Instruction::SRem;
        if (mayComeFromInput(I.getOperand(1)))
            hookValue(Writer, SP_HAZARD_DIVISOR,
                      Writer.CreateIntCast(I.getOperand(1), Writer.getInt64Ty(), IsSigned));
    } else if (auto *Address = dyn_cast<GetElementPtrInst>(&I)) {
        hookIndices(*Address, Writer);
    } else if (auto *Copy = dyn_cast<MemIntrinsic>(&I)) {
        hookCopy(*Copy, Writer);
    } else if (auto *Call = dyn_cast<CallBase>(&I)) {
        for (Use &Argument : Call->args())
            if (mayComeFromInput(Argument) && isSizeOperand(Argument))
                hookValue(Writer, SP_HAZARD_EXTENT, Writer.widen(Argument));
    }
}

} // namespace sp
