#include "llvm_mode/gates.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {
namespace {

/// A call that waits for its gate keeps its operands in registers.
constexpr size_t WaitingLimit = 12;
constexpr uint32_t DormantOdds = 1U << 20;

struct Stretch {
    SmallVector<Instruction *, 4> Calls;
    Instruction *End = nullptr; ///< The test goes before this.
};

/// A hook cannot wait past a call, which may run other hooks or never return.
bool endsStretch(const Instruction &I) {
    return I.isTerminator() || (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) ||
           (isa<CallInst>(I) && cast<CallInst>(I).doesNotReturn());
}

std::vector<Stretch> findStretches(Function &F, const HookCalls &Calls) {
    std::vector<Stretch> All;
    Stretch Open;
    for (BasicBlock &Block : F)
        for (Instruction &I : Block) {
            bool IsHook = Calls.count(&I);
            if (IsHook) {
                Open.Calls.push_back(&I);
            } else if (!Open.Calls.empty() && !isa<DbgInfoIntrinsic>(I) &&
                       (endsStretch(I) || isa<SelectInst>(Open.Calls.back()) ||
                        Open.Calls.size() >= WaitingLimit)) {
                Open.End = &I;
                All.push_back(std::exchange(Open, {}));
            }
        }
    return All;
}

/// Moves into the cold block what only it needs.
void sinkOperands(BasicBlock &Hot, BasicBlock &Cold) {
    bool MemoryChanged = false;
    for (Instruction &I : make_early_inc_range(drop_begin(reverse(Hot)))) {
        MemoryChanged |= I.mayWriteToMemory();
        if (I.use_empty() || I.mayHaveSideEffects() || isa<PHINode>(I) || isa<AllocaInst>(I) ||
            I.isEHPad() || (I.mayReadFromMemory() && MemoryChanged))
            continue;
        if (all_of(I.users(), [&](User *U) { return cast<Instruction>(U)->getParent() == &Cold; }))
            moveBefore(I, Cold.front());
    }
}

/// Gives the users of a select in the cold block a value on both ways.
void merge(SelectInst &Choice, BasicBlock &Hot, Instruction &Next) {
    // Not a quiet one, through which MSan would lose sight of the operand.
    PHINode *Either = IRBuilder<>(&Next).CreatePHI(Choice.getType(), 2);
    Choice.replaceAllUsesWith(Either);
    Either->addIncoming(&Choice, Choice.getParent());
    Either->addIncoming(Choice.getFalseValue(), &Hot);
}

} // namespace

void gateHookCalls(Function &F, const HookCalls &Calls, const Unit &Output) {
    MDNode *Unlikely = MDBuilder(F.getContext()).createBranchWeights(1, DormantOdds);
    for (const Stretch &S : findStretches(F, Calls)) {
        uint32_t Gates = 0;
        for (Instruction *Call : S.Calls)
            Gates |= Calls.lookup(Call);
        BasicBlock *Hot = S.End->getParent();
        QuietBuilder Builder(S.End);
        Instruction *ColdEnd =
            SplitBlockAndInsertIfThen(Output.testGates(Builder, Gates), S.End, false, Unlikely);
        for (Instruction *Call : S.Calls)
            moveBefore(*Call, *ColdEnd);
        if (auto *Choice = dyn_cast<SelectInst>(S.Calls.back()))
            merge(*Choice, *Hot, *S.End);
        sinkOperands(*Hot, *ColdEnd->getParent());
    }
}

} // namespace sp
