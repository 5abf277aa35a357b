#include "llvm_mode/walks.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/edges.h"
#include "llvm_mode/prober.h"
#include "llvm_mode/reads.h"
#include "llvm_mode/writes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {
namespace {

/// Bounds the compile time of each search for a link.
constexpr size_t LinkValueLimit = 64;

using LocalStores = DenseMap<const Value *, SmallVector<StoreInst *, 2>>;

/// Searches back from a store for the variable's old value, with a load in between: as in
/// `p = p->next`, or `i = nodes[i].next` where the nodes are in an array.
class LinkSearch {
  public:
    LinkSearch(StoreInst &Step, const Slot &Cursor, const Loop &L, const LocalStores &Stores)
        : Step(Step), L(L), Stores(Stores), IsIndex(isInteger(Cursor.Type)) {
        const DIType *Node = pointeeOf(Cursor.Type);
        PointsAtNode = asRecord(Node) || asRecord(pointeeOf(Node));
    }

    bool followsLink() {
        reach(Step.getValueOperand(), false);
        for (size_t I = 0; I < Reached.size() && I < LinkValueLimit; I++) {
            auto [V, IsAddress] = Reached[I];
            auto *Load = dyn_cast<LoadInst>(V);
            if (!Load || !isSamePlace(Load->getPointerOperand(), Step.getPointerOperand()))
                reachSources(*V, IsAddress);
            else if (IsAddress)
                return true;
        }
        return false;
    }

  private:
    /// `IsAddress` is set once the value is part of an address that the new value is loaded from.
    void reach(Value *V, bool IsAddress) { Reached.insert({stripConversions(V), IsAddress}); }

    bool reachValuesOfLocal(Value *Address, bool IsAddress) {
        auto Found = Stores.find(Address->stripPointerCasts());
        if (Found == Stores.end())
            return false;
        for (StoreInst *Store : Found->second)
            if (L.contains(Store))
                reach(Store->getValueOperand(), IsAddress);
        return true;
    }

    void reachSources(Value &V, bool IsAddress) {
        if (auto *Load = dyn_cast<LoadInst>(&V)) {
            Value *Address = Load->getPointerOperand();
            // A constant table gives the transitions of a state machine, not a structure.
            auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Address));
            if (!reachValuesOfLocal(Address, IsAddress) && !(Global && Global->isConstant()))
                reach(Address, true);
        } else if (auto *Element = dyn_cast<GetElementPtrInst>(&V)) {
            for (Value *Operand : Element->operands())
                if (Operand == Element->getPointerOperand() || (IsIndex && IsAddress))
                    reach(Operand, IsAddress);
        } else if (isa<PHINode>(V) || isa<SelectInst>(V)) {
            for (Value *Choice : drop_begin(cast<User>(V).operands(), isa<SelectInst>(V)))
                reach(Choice, IsAddress);
        } else if (auto *Call = dyn_cast<CallBase>(&V)) {
            // An accessor, a smart pointer or a container may do the loading.
            if (IsIndex ? IsAddress && !standardCallee(*Call).empty() : PointsAtNode)
                for (Value *Operand : Call->args())
                    if (IsIndex || Operand->getType()->isPointerTy())
                        reach(Operand, true);
        } else if (isa<AllocaInst>(V)) {
            reachValuesOfLocal(&V, IsAddress); // An iterator, as in `node = found->second`.
        }
    }

    StoreInst &Step;
    const Loop &L;
    const LocalStores &Stores;
    bool IsIndex, PointsAtNode;
    SmallSetVector<std::pair<Value *, unsigned>, 16> Reached;
};

/// `node->next = node->next->next` takes a node out of a list, and goes nowhere.
bool isLinkOfNode(const Slot &S) {
    return S.HolderOffset && asRecord(pointeeOf(S.Type)) == S.Names.front().Scope;
}

/// A variable that each round sets afresh carries nothing to the next.
bool startsAfresh(StoreInst &Step, const Loop &L, const LocalStores &Stores,
                  const DominatorTree &Dominators) {
    return any_of(Stores.lookup(Step.getPointerOperand()), [&](StoreInst *Other) {
        return L.contains(Other) && Dominators.dominates(Other, &Step);
    });
}

struct Walk {
    Label Cursor;
    SmallVector<StoreInst *, 2> Steps;
};

MapVector<Loop *, Walk> findWalks(Function &F, const Places &Pointers,
                                  const DominatorTree &Dominators, const LoopInfo &Loops) {
    LocalStores Stores;
    SmallVector<StoreInst *, 32> InLoops;
    for (Instruction &I : instructions(F))
        if (auto *Store = dyn_cast<StoreInst>(&I)) {
            if (Value *Local = Store->getPointerOperand()->stripPointerCasts();
                isa<AllocaInst>(Local))
                Stores[Local].push_back(Store);
            if (Loops.getLoopFor(I.getParent()) && !isa<Constant>(Store->getValueOperand()))
                InLoops.push_back(Store);
        }
    MapVector<Loop *, Walk> Walks;
    for (StoreInst *Store : InLoops) {
        Loop *L = Loops.getLoopFor(Store->getParent());
        std::optional<Slot> S = Pointers.cursorAt(Store->getPointerOperand());
        if (!S || S->InArray || isLinkOfNode(*S) ||
            !LinkSearch(*Store, *S, *L, Stores).followsLink() ||
            startsAfresh(*Store, *L, Stores, Dominators))
            continue;
        // In `next = p->next; p = next` both follow the link. The last one names the walk.
        Walk &Found = Walks[L];
        if (Found.Cursor.Name != S->Names.front().Name)
            Found = {S->Names.front(), {}};
        Found.Steps.push_back(Store);
    }
    return Walks;
}

/// A block on the way to `Exit` that only the loop leads to; null if there can be none.
BasicBlock *ownExit(Loop &L, BasicBlock *Exit, DominatorTree &Dominators, LoopInfo &Loops) {
    SmallSetVector<BasicBlock *, 4> Inside;
    for (BasicBlock *From : predecessors(Exit))
        if (L.contains(From))
            Inside.insert(From);
    auto IsPlain = [](BasicBlock *From) {
        return isa<BranchInst, SwitchInst, InvokeInst>(From->getTerminator());
    };
    if (Exit->isEHPad() || !all_of(Inside, IsPlain))
        return nullptr;
    if (all_of(predecessors(Exit), [&](BasicBlock *From) { return L.contains(From); }))
        return Exit;
    return SplitBlockPredecessors(Exit, Inside.getArrayRef(), "", &Dominators, &Loops);
}

} // namespace

void markWalks(Function &F, const Places &Pointers, Table &Out) {
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    if (Loops.empty())
        return;
    for (auto &[L, Found] : findWalks(F, Pointers, Dominators, Loops)) {
        const DebugLoc &At = Found.Steps.front()->getDebugLoc();
        Slot S = Out.addDepth(*F.getParent(),
                              {"steps(" + Found.Cursor.Name + ")", SP_VARIABLE_LOCAL,
                               enclosingFunction(F.getSubprogram()), F.getSubprogram()->getFile(),
                               At ? At.getLine() : Found.Cursor.Line});
        QuietBuilder B(&*F.getEntryBlock().begin());
        Value *Count = B.CreateAlloca(B.getInt32Ty());
        for (BasicBlock *From : predecessors(L->getHeader()))
            if (!L->contains(From)) {
                B.SetInsertPoint(From->getTerminator());
                B.CreateStore(B.getInt32(0), Count);
            }
        for (StoreInst *Step : Found.Steps) {
            B.SetInsertPoint(Step);
            B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt32Ty(), Count), B.getInt32(1)), Count);
        }
        SmallVector<BasicBlock *, 4> Exits;
        L->getUniqueExitBlocks(Exits);
        for (BasicBlock *Exit : Exits) {
            // The report of a failed UBSan check is no end of the walk.
            BasicBlock *Own =
                isSanitizerCode(*Exit) ? nullptr : ownExit(*L, Exit, Dominators, Loops);
            if (!Own)
                continue;
            Instruction *Next = &*Own->getFirstInsertionPt();
            B.SetInsertPoint(Next);
            B.SetCurrentDebugLocation(At);
            LoadInst *Total = B.CreateLoad(B.getInt32Ty(), Count);
            Prober(*Total, Out).probe(S, Count, Total, SP_SITE_OTHER);
            // With the place of the step, the marker would be a witness that the step has run.
            for (Instruction *Added = Total; Added != Next; Added = Added->getNextNode())
                Added->setDebugLoc(DILocation::get(F.getContext(), 0, 0, F.getSubprogram()));
        }
    }
}

} // namespace sp
