#include "llvm_mode/conditions.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace sp {
namespace {

using namespace PatternMatch;

constexpr const char *ConditionNote = "afl-sp.condition";

bool fitsCondition(const Value *V) {
    return V->getType()->isIntegerTy() && V->getType()->getIntegerBitWidth() <= 64;
}

/// The truth value behind any number of `!`, conversions and `__builtin_expect`.
Value *truthBehind(Value *Predicate) {
    for (Value *V = Predicate, *Inner = nullptr;; V = Inner) {
        if (V->getType()->isIntegerTy(1))
            Predicate = V;
        auto *Compare = dyn_cast<ICmpInst>(V);
        if (Compare && Compare->isEquality() && match(Compare->getOperand(1), m_Zero()))
            Inner = Compare->getOperand(0);
        else if (!(V == Predicate && match(V, m_Not(m_Value(Inner)))) &&
                 !match(V, m_ZExtOrSExt(m_Value(Inner))) &&
                 !match(V, m_Intrinsic<Intrinsic::expect>(m_Value(Inner))))
            return Predicate;
    }
}

/// The load that `V` comes from through conversions and masks, which narrow `Mask`.
LoadInst *maskedLoad(Value *V, uint64_t &Mask) {
    for (Value *Inner = nullptr; fitsCondition(V); V = Inner) {
        const APInt *Bits = nullptr;
        if (match(V, m_c_And(m_Value(Inner), m_APInt(Bits))))
            Mask &= Bits->getZExtValue();
        else if (match(V, m_Trunc(m_Value(Inner))) || match(V, m_ZExt(m_Value(Inner))))
            Mask &= maskTrailingOnes<uint64_t>(std::min(V->getType()->getIntegerBitWidth(),
                                                        Inner->getType()->getIntegerBitWidth()));
        else if (!match(V, m_SExt(m_Value(Inner))))
            return dyn_cast<LoadInst>(V);
    }
    return nullptr;
}

/// Fills in the range, and returns the value that is tested for it.
Value *testedBy(Value *Predicate, sp_condition &Condition) {
    Value *Truth = truthBehind(Predicate);
    auto *Compare = dyn_cast<ICmpInst>(Truth);
    Condition.low = Condition.size = 1;
    if (!Compare)
        return Truth;
    bool IsSwapped = isa<Constant>(Compare->getOperand(0));
    auto *Limit = dyn_cast<ConstantInt>(Compare->getOperand(!IsSwapped));
    if (!Limit || !fitsCondition(Limit))
        return nullptr;
    ConstantRange Range = ConstantRange::makeExactICmpRegion(
        IsSwapped ? Compare->getSwappedPredicate() : Compare->getPredicate(), Limit->getValue());
    Condition.low = Range.getLower().getZExtValue();
    Condition.size = (Range.getUpper() - Range.getLower()).getZExtValue();
    return Condition.size ? Compare->getOperand(IsSwapped) : nullptr;
}

class SideFinder {
  public:
    SideFinder(const DominatorTree &Dominators, ArrayRef<BasicBlock *> Counted)
        : Dominators(Dominators) {
        for (BasicBlock *Block : Counted.take_front(UINT16_MAX))
            Numbers.try_emplace(Block, Numbers.size());
    }

    /// Adds the first counter on each way from `Start`. Fails if there is none, or no room.
    bool add(sp_condition &Condition, unsigned Side, BasicBlock *Start) const {
        uint8_t &Count = Condition.counter_count[Side], Before = Count;
        SmallSetVector<BasicBlock *, 8> Reached;
        Reached.insert(Start);
        for (size_t I = 0; I < Reached.size() && Start->getUniquePredecessor(); I++) {
            auto Number = Numbers.find(Reached[I]);
            if (Number == Numbers.end()) {
                for (BasicBlock *Next : successors(Reached[I]))
                    if (Dominators.dominates(Start, Next))
                        Reached.insert(Next);
            } else if (Count == SP_CONDITION_COUNTERS) {
                return false;
            } else {
                Condition.counters[Side][Count++] = Number->second;
            }
        }
        return Count > Before;
    }

  private:
    const DominatorTree &Dominators;
    DenseMap<const BasicBlock *, uint16_t> Numbers;
};

/// Each case is a condition. Its other side is the default, and as many cases as there is room for.
void addCases(SwitchInst &Switch, sp_condition Common, const SideFinder &Sides,
              std::vector<sp_condition> &Conditions) {
    Common.bits = std::min(Switch.getCondition()->getType()->getIntegerBitWidth(), 64U);
    Common.size = 1;
    for (const auto &Case : Switch.cases()) {
        sp_condition Condition = Common;
        Condition.low = Case.getCaseValue()->getValue().getLimitedValue();
        for (unsigned I = 0;
             I < std::min<unsigned>(Switch.getNumSuccessors(), SP_CONDITION_COUNTERS); I++)
            if (I != Case.getSuccessorIndex())
                Sides.add(Condition, 1, Switch.getSuccessor(I));
        if (Condition.counter_count[1] && Sides.add(Condition, 0, Case.getCaseSuccessor()))
            Conditions.push_back(Condition);
    }
}

} // namespace

void noteCondition(Instruction &Terminator,
                   function_ref<std::optional<uint64_t>(LoadInst &)> IdOf) {
    sp_condition Condition{};
    Value *Tested = nullptr;
    if (auto *Switch = dyn_cast<SwitchInst>(&Terminator))
        Tested = Switch->getCondition();
    else if (auto *Branch = dyn_cast<BranchInst>(&Terminator); Branch && Branch->isConditional())
        Tested = testedBy(Branch->getCondition(), Condition);
    Condition.mask = UINT64_MAX;
    LoadInst *Load = Tested ? maskedLoad(Tested, Condition.mask) : nullptr;
    std::optional<uint64_t> Id = Load ? IdOf(*Load) : std::nullopt;
    // A sanitizer's check is no choice that the source makes.
    if (!Id || Terminator.getMetadata("nosanitize"))
        return;
    Condition.variable = *Id;
    Condition.bits = Tested->getType()->getIntegerBitWidth();
    LLVMContext &Context = Terminator.getContext();
    StringRef Bytes(reinterpret_cast<const char *>(&Condition), sizeof Condition);
    Terminator.setMetadata(ConditionNote, MDNode::get(Context, MDString::get(Context, Bytes)));
}

std::vector<sp_condition> takeConditions(Function &F, const DominatorTree &Dominators,
                                         ArrayRef<BasicBlock *> Counted) {
    std::vector<sp_condition> Conditions;
    SideFinder Sides(Dominators, Counted);
    unsigned NoteKind = F.getContext().getMDKindID(ConditionNote);
    for (BasicBlock &Block : F) {
        Instruction *Last = Block.getTerminator();
        MDNode *Note = Last->getMetadata(NoteKind);
        if (!Note)
            continue;
        sp_condition Condition;
        memcpy(&Condition, cast<MDString>(Note->getOperand(0))->getString().data(),
               sizeof Condition);
        Last->setMetadata(NoteKind, nullptr);
        // Only a switch has no range yet. One that has become a branch has lost its case.
        if (auto *Switch = dyn_cast<SwitchInst>(Last))
            addCases(*Switch, Condition, Sides, Conditions);
        else if (Condition.size && Last->getNumSuccessors() == 2 &&
                 Sides.add(Condition, 0, Last->getSuccessor(0)) &&
                 Sides.add(Condition, 1, Last->getSuccessor(1)))
            Conditions.push_back(Condition);
    }
    return Conditions;
}

} // namespace sp
