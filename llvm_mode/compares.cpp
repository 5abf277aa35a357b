#include "llvm_mode/compares.h"

#include "llvm_mode/comparers.h"
#include "llvm_mode/edges.h"
#include "llvm_mode/operands.h"

namespace sp {
namespace {

using namespace PatternMatch;

/// Havoc tries these in every field anyway.
bool isTrivial(const APInt &Constant) {
    return Constant.isAllOnes() || Constant.ule(1);
}

/// Whether the result chooses a path of the source, alone or joined with others.
bool steers(const Instruction &Condition, unsigned Depth = 4) {
    return any_of(Condition.users(), [&](const User *U) {
        if (const auto *Branch = dyn_cast<BranchInst>(U))
            return !Branch->getMetadata("nosanitize") &&
                   none_of(successors(Branch),
                           [](const BasicBlock *To) { return isSanitizerCode(*To); });
        return isa<ReturnInst>(U) ||
               (Depth && (U->getType()->isIntegerTy(1) || isa<ZExtInst, PHINode>(U)) &&
                steers(*cast<Instruction>(U), Depth - 1));
    });
}

class CompareHooker {
  public:
    CompareHooker(Table &Constants, HookWriter &Writer) : Constants(Constants), Writer(Writer) {}

    void hookIntegers(ICmpInst &Compare) {
        Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
        if (isa<Constant>(Left))
            std::swap(Left, Right);
        if (!widthOf(Left) || isa<Constant>(Left) || Compare.getMetadata("nosanitize") ||
            isCounter(Left) || isCounter(Right) || isAboutAddresses(Left) ||
            isAboutAddresses(Right) || !(Compare.isEquality() || steers(Compare)))
            return;
        if (auto *Fixed = dyn_cast<ConstantInt>(Right))
            return hookAgainst(Left, Fixed->getValue(), Compare.isEquality());
        if (!Compare.isEquality() || isa<Constant>(Right) || widthOf(Left) > WordBytes)
            return log(Left, Right, 0);
        Writer.call(Hook::Check,
                    {Writer.getInt32(widthOf(Left)), Writer.widen(Left), Writer.widen(Right)});
        Compare.setOperand(1, Writer.unlessForgiven(Left, Right));
    }

    /// Only the bits are passed on, so the program's floating-point state stays as it is.
    void hookReals(FCmpInst &Compare) {
        Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
        if (isa<Constant>(Left))
            std::swap(Left, Right);
        if (!isHookedReal(Left) || isa<Constant>(Left) || Left == Right ||
            Compare.getMetadata("nosanitize") || !(Compare.isEquality() || steers(Compare)))
            return;
        if (const auto *Fixed = dyn_cast<ConstantFP>(Right)) {
            APFloat Wanted = Fixed->getValueAPF();
            if (!Wanted.isFiniteNonZero())
                return;
            // The input holds the value as it was before C converted it.
            Value *Source = nullptr;
            bool Unused = false;
            if (match(Left, m_FPExt(m_Value(Source))) && isHookedReal(Source)) {
                Wanted.convert(Source->getType()->getFltSemantics(), APFloat::rmTowardZero,
                               &Unused);
                Left = Source;
                Right = ConstantFP::get(Compare.getContext(), Wanted);
            } else if (isa<SIToFPInst, UIToFPInst>(Left)) {
                Source = cast<CastInst>(Left)->getOperand(0);
                APSInt Whole(Source->getType()->getIntegerBitWidth(), isa<UIToFPInst>(Left));
                Wanted.convertToInteger(Whole, APFloat::rmTowardZero, &Unused);
                if (widthOf(Source) && !isCounter(Source))
                    hookAgainst(Source, Whole, Compare.isEquality());
                return;
            }
        }
        Type *Bits = Writer.getIntNTy(Left->getType()->getScalarSizeInBits());
        log(Writer.CreateBitCast(Left, Bits), Writer.CreateBitCast(Right, Bits), SP_COMPARE_REAL);
    }

    void hookSwitch(SwitchInst &Switch) {
        Value *Chosen = Switch.getCondition();
        if (all_of(Switch.cases(),
                   [&](auto Case) { return canNarrow(Chosen, Case.getCaseValue()->getValue()); }) &&
            Switch.getNumCases())
            Chosen = cast<ZExtInst>(Chosen)->getOperand(0);
        unsigned Width = widthOf(Chosen);
        if (!Width || Width > WordBytes || isa<Constant>(Chosen) || isCounter(Chosen) ||
            all_of(Switch.cases(),
                   [](auto Case) { return isTrivial(Case.getCaseValue()->getValue()); }))
            return;
        SmallVector<uint64_t, 16> Cases{Switch.getNumCases(), Width};
        for (auto Case : Switch.cases()) {
            Cases.push_back(Case.getCaseValue()->getZExtValue());
            gatherInteger(Case.getCaseValue()->getValue(), Width);
        }
        Constant *List = Writer.Output.addConstant(
            ConstantDataArray::get(Switch.getContext(), Cases), "__sp_cases");
        Writer.call(Hook::CompareCases, {Writer.widen(Chosen), List});
    }

  private:
    static constexpr unsigned WordBytes = 8;

    /// In bytes; 0 if there is no hook for the type.
    static unsigned widthOf(const Value *V) {
        unsigned Bits = V->getType()->isIntegerTy() ? V->getType()->getIntegerBitWidth() : 0;
        return Bits < 8 || Bits > 128 ? 0 : Bits <= 64 ? PowerOf2Ceil(Bits) / 8 : (Bits + 7) / 8;
    }

    static bool isHookedReal(const Value *V) {
        const Type *T = V->getType();
        return T->isFloatTy() || T->isDoubleTy() || T->isX86_FP80Ty() || T->isFP128Ty();
    }

    /// C widens what it compares, but the input holds the narrow value.
    static bool canNarrow(const Value *V, const APInt &Wanted) {
        const auto *Widened = dyn_cast<ZExtInst>(V);
        return Widened && widthOf(Widened->getOperand(0)) &&
               Wanted.isIntN(Widened->getSrcTy()->getIntegerBitWidth());
    }

    /// Small numbers are no use as tokens: havoc finds them as fast.
    void gatherInteger(const APInt &Constant, unsigned Width) {
        if (Constant.getActiveBits() <= 8 || (~Constant).getActiveBits() <= 8)
            return;
        std::string Bytes;
        APInt Whole = Constant.zextOrTrunc(8 * Width);
        for (unsigned I = 0; I < Width; I++)
            Bytes.push_back(static_cast<char>(Whole.extractBitsAsZExtValue(8, 8 * I)));
        Constants.addConstant(Bytes);
    }

    void hookAgainst(Value *Left, APInt Wanted, bool IsEquality) {
        // A range check becomes `x - low < size`, but the input holds x.
        const APInt *Shift = nullptr;
        Value *Inner = nullptr;
        if (match(Left, m_Add(m_Value(Inner), m_APInt(Shift)))) {
            Wanted = IsEquality ? Wanted - *Shift : -*Shift;
            Left = Inner;
        }
        if (isTrivial(Wanted))
            return;
        if (canNarrow(Left, Wanted)) {
            Left = cast<ZExtInst>(Left)->getOperand(0);
            Wanted = Wanted.trunc(Left->getType()->getIntegerBitWidth());
        }
        if (IsEquality)
            gatherInteger(Wanted, widthOf(Left));
        log(Left, Writer.getInt(Wanted), 0);
    }

    void log(Value *Left, Value *Right, unsigned Flags) {
        unsigned Width = widthOf(Left);
        Flags |= isa<Constant>(Right) ? SP_COMPARE_CONSTANT : 0;
        auto High = [&](Value *V) { return Writer.widen(Writer.CreateLShr(V, 8 * WordBytes)); };
        if (Width <= WordBytes)
            Writer.call(Hook::Compare,
                        {Writer.getInt32(Width | Flags), Writer.widen(Left), Writer.widen(Right)});
        else
            Writer.call(Hook::CompareWide,
                        {Writer.getInt32((Width - WordBytes) | Flags), Writer.widen(Left),
                         High(Left), Writer.widen(Right), High(Right)});
    }

    Table &Constants;
    HookWriter &Writer;
};

} // namespace

void hookCompare(Instruction &I, Table &Constants, HookWriter &Writer) {
    CompareHooker Hooker(Constants, Writer);
    Writer.SetInsertPoint(&I);
    if (auto *Integers = dyn_cast<ICmpInst>(&I))
        Hooker.hookIntegers(*Integers);
    else if (auto *Reals = dyn_cast<FCmpInst>(&I))
        Hooker.hookReals(*Reals);
    else if (auto *Switch = dyn_cast<SwitchInst>(&I))
        Hooker.hookSwitch(*Switch);
    else if (auto *Call = dyn_cast<CallBase>(&I))
        hookComparer(*Call, Constants, Writer);
}

} // namespace sp
