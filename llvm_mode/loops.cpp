#include "llvm_mode/loops.h"

#include "llvm_mode/markers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {
namespace {

constexpr unsigned AddressDepthLimit = 10;

/// How a value changes from one round of a loop to the next.
enum class Change { None, WithIndex, WithData };

class InnerLoop {
  public:
    InnerLoop(Loop &L, DominatorTree &Dominators, LoopInfo &Loops)
        : L(L), Dominators(Dominators), Loops(Loops) {}

    bool relieve(const Table &Probes) {
        if (!L.getLoopLatch() || !L.getLoopPredecessor() || !survey())
            return false;
        size_t Before = Markers.size();
        if (onlyMovesData())
            erase_if(Markers, [&](Marker M) {
                const Probe &P = Probes.probe(M.probe());
                bool IsData =
                    P.MayBeBulk && P.Kind != SP_SITE_STEP && !indexOf(M) && !outlivesLoop(M);
                if (IsData)
                    M.call().eraseFromParent();
                return IsData;
            });
        // Beside another variable the index stays, so that the two can be paired.
        if (all_of(Markers, [&](Marker M) { return indexOf(M) && knowsProgressAtExits(M); }))
            summariseIndices();
        return Markers.size() != Before;
    }

  private:
    /// Fails unless the loop has markers and no calls that could reach others.
    bool survey() {
        for (BasicBlock *Block : L.blocks())
            for (Instruction &I : *Block) {
                if (std::optional<Marker> M = Marker::from(I))
                    Markers.push_back(*M);
                else if (isa<CallBase>(I) && !isa<IntrinsicInst>(I))
                    return false;
                else if (auto *Store = dyn_cast<StoreInst>(&I))
                    Stores.push_back(Store);
            }
        L.getExitingBlocks(Exiting);
        return !Markers.empty();
    }

    /// The instruction that moves a plain index or cursor on, by the same step in each round.
    Instruction *stepOf(const PHINode &Phi) const {
        auto *Next = dyn_cast<Instruction>(Phi.getIncomingValueForBlock(L.getLoopLatch()));
        bool Adds = Next && Next->getNumOperands() == 2 &&
                    (Next->getOpcode() == Instruction::Add || isa<GetElementPtrInst>(Next));
        return Adds && Next->getOperand(0) == &Phi && changeOf(Next->getOperand(1)) == Change::None
                   ? Next
                   : nullptr;
    }

    Change changeOf(const Value *V, unsigned Depth = AddressDepthLimit) const {
        if (L.isLoopInvariant(V))
            return Change::None;
        const auto *I = cast<Instruction>(V);
        if (isa<PHINode>(I))
            return I->getParent() == L.getHeader() ? Change::WithIndex : Change::WithData;
        if (Depth == 0)
            return Change::WithData;
        Change Most = Change::None;
        for (const Value *Operand : I->operands())
            Most = std::max(Most, changeOf(Operand, Depth - 1));
        return isa<LoadInst>(I) && Most != Change::None ? Change::WithData : Most;
    }

    /// Each round writes to a new place, and hands nothing to the next but indices.
    bool onlyMovesData() const {
        // A run is what is left of an inner loop, whose index must keep all its stores.
        return Exiting.size() == 1 && none_of(Markers, [](Marker M) { return M.isRun(); }) &&
               !Stores.empty() &&
               all_of(L.getHeader()->phis(), [&](PHINode &Phi) { return stepOf(Phi); }) &&
               all_of(Stores, [&](StoreInst *Store) {
                   return changeOf(Store->getPointerOperand()) == Change::WithIndex;
               });
    }

    bool isUsedAfterLoop(const Value *V) const {
        return any_of(V->users(), [&](const User *U) { return !L.contains(cast<Instruction>(U)); });
    }

    bool outlivesLoop(Marker M) const {
        const Value *V = M.stored();
        return !L.isLoopInvariant(V) &&
               (isUsedAfterLoop(V) || any_of(V->users(), [&](const User *U) {
                    return isa<PHINode>(U) && isUsedAfterLoop(U);
                }));
    }

    /// The index whose step the marker records, if that is constant and made once a round.
    PHINode *indexOf(Marker M) const {
        auto *Next = M.isRun() || M.object() ? nullptr : dyn_cast<BinaryOperator>(M.stored());
        auto *Phi = Next ? dyn_cast<PHINode>(Next->getOperand(0)) : nullptr;
        if (!Phi || Phi->getParent() != L.getHeader() || stepOf(*Phi) != Next ||
            !Dominators.dominates(M.call().getParent(), L.getLoopLatch()))
            return nullptr;
        // A narrow index may wrap around, and then its ends do not tell the count.
        auto *Step = dyn_cast<ConstantInt>(Next->getOperand(1));
        bool IsWide = Step && (Step->getBitWidth() == 32 || Step->getBitWidth() == 64);
        return IsWide && !Step->isZero() ? Phi : nullptr;
    }

    bool knowsProgressAtExits(Marker M) const {
        BasicBlock *Stepping = M.call().getParent();
        return !Exiting.empty() && all_of(Exiting, [&](BasicBlock *From) {
            return isa<BranchInst>(From->getTerminator()) &&
                   (Dominators.dominates(Stepping, From) || Dominators.dominates(From, Stepping));
        });
    }

    void summariseIndices() {
        if (Markers.empty())
            return;
        for (BasicBlock *From : Exiting) {
            // Found only now: splitting one exit may redirect the others.
            BasicBlock *To =
                *find_if(successors(From), [&](BasicBlock *B) { return !L.contains(B); });
            BasicBlock *Exit =
                To->getSinglePredecessor() ? To : SplitEdge(From, To, &Dominators, &Loops);
            IRBuilder<> Builder(&*Exit->getFirstInsertionPt());
            for (Marker M : Markers) {
                PHINode *Index = indexOf(M);
                bool HasStepped = Dominators.dominates(M.call().getParent(), From);
                Marker::createRun(Builder, M.probe(),
                                  Index->getIncomingValueForBlock(L.getLoopPredecessor()),
                                  HasStepped ? M.stored() : Index,
                                  cast<ConstantInt>(stepOf(*Index)->getOperand(1)));
            }
        }
        for (Marker M : Markers)
            M.call().eraseFromParent();
        Markers.clear();
    }

    Loop &L;
    DominatorTree &Dominators;
    LoopInfo &Loops;
    SmallVector<Marker, 8> Markers;
    SmallVector<StoreInst *, 8> Stores;
    SmallVector<BasicBlock *, 2> Exiting;
};

} // namespace

bool relieveLoops(Function &F, FunctionAnalysisManager &Analyses, const Table &Probes) {
    if (F.size() == 1)
        return false;
    LoopInfo &Loops = Analyses.getResult<LoopAnalysis>(F);
    DominatorTree &Dominators = Analyses.getResult<DominatorTreeAnalysis>(F);
    bool Changed = false;
    for (Loop *L : Loops.getLoopsInPreorder())
        if (L->isInnermost())
            Changed |= InnerLoop(*L, Dominators, Loops).relieve(Probes);
    return Changed;
}

} // namespace sp
