#include "llvm_mode/floats.h"

#include "llvm_mode/markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

/// As opposed to moving a value, or changing its sign.
bool mayRaiseFloatException(const Instruction &I) {
    bool Computes = isa<BinaryOperator>(I) || isa<FCmpInst>(I) || isa<CallInst>(I) ||
                    (isa<CastInst>(I) && !isa<BitCastInst>(I));
    auto IsReal = [](const Value *V) { return V->getType()->isFPOrFPVectorTy(); };
    return Computes && (IsReal(&I) || any_of(I.operands(), IsReal));
}

/// Adds to `Found` all that `Next` leads to from its members.
template <typename Neighbours> void spread(SetVector<Instruction *> &Found, Neighbours Next) {
    for (size_t Done = 0; Done < Found.size(); Done++)
        for (Value *V : Next(*Found[Done]))
            if (auto *I = dyn_cast<Instruction>(V))
                Found.insert(I);
}

} // namespace

Value *truncateQuietly(IRBuilderBase &Builder, Value *Real) {
    const fltSemantics &Format = Real->getType()->getFltSemantics();
    unsigned Width = APFloat::semanticsSizeInBits(Format);
    unsigned FractionWidth = APFloat::semanticsPrecision(Format) - 1;
    auto Number = [&](uint64_t N) { return Builder.getInt64(N); };

    Value *Bits = Builder.CreateBitCast(Real, Builder.getIntNTy(Width));
    Value *Unsigned = Builder.CreateAnd(Builder.CreateZExt(Bits, Builder.getInt64Ty()),
                                        maskTrailingOnes<uint64_t>(Width - 1));
    Value *Sign = Builder.CreateSExt(Builder.CreateAShr(Bits, Width - 1), Builder.getInt64Ty());
    Value *Exponent = Builder.CreateSub(Builder.CreateLShr(Unsigned, FractionWidth),
                                        Number(APFloat::semanticsMaxExponent(Format)));
    Value *Significand =
        Builder.CreateOr(Builder.CreateShl(Unsigned, 63 - FractionWidth), Number(1ULL << 63));
    Value *Magnitude = Builder.CreateLShr(Significand, Builder.CreateSub(Number(63), Exponent));
    Value *Whole = Builder.CreateSub(Builder.CreateXor(Magnitude, Sign), Sign);

    Value *IsHuge = Builder.CreateICmpSGE(Exponent, Number(63));
    Value *Held = Builder.CreateSelect(IsHuge, Builder.CreateXor(Sign, INT64_MAX), Whole);
    uint64_t Infinity = APFloat::getInf(Format).bitcastToAPInt().getZExtValue();
    Value *IsZero = Builder.CreateOr(Builder.CreateICmpSLT(Exponent, Number(0)),
                                     Builder.CreateICmpUGT(Unsigned, Number(Infinity)));
    return Builder.CreateSelect(IsZero, Number(0), Held);
}

void dropArithmeticOfMarkers(Function &F) {
    if (Marker::allIn(F).empty() || none_of(instructions(F), [](Instruction &I) {
            return !Marker::from(I) && mayRaiseFloatException(I);
        }))
        return;
    SetVector<Instruction *> Needed, Dropped;
    for (Instruction &I : instructions(F))
        if ((I.isTerminator() || I.isEHPad() || I.mayHaveSideEffects()) && !Marker::from(I))
            Needed.insert(&I);
    spread(Needed, [](Instruction &I) { return I.operands(); });

    for (Instruction &I : instructions(F))
        if (!Needed.count(&I) && !Marker::from(I) && mayRaiseFloatException(I))
            Dropped.insert(&I);
    spread(Dropped, [](Instruction &I) { return I.users(); });
    for (Instruction *I : Dropped)
        I->dropAllReferences();
    for (Instruction *I : Dropped)
        I->eraseFromParent();
}

} // namespace sp
