#include "llvm_mode/edges.h"

#include "llvm_mode/conditions.h"
#include "llvm_mode/witnesses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {
namespace {

constexpr const char *NoTablesAttribute = "no-jump-tables",
                     *OurNoTablesAttribute = "afl-sp-no-tables";

/// Afterwards each edge that is a choice has a block to itself at one of its ends.
void splitCriticalEdges(Function &F) {
    for (BasicBlock &Block : F) {
        Instruction *Last = Block.getTerminator();
        if ((isa<BranchInst>(Last) && !usualSuccessor(Block)) || isa<SwitchInst>(Last))
            for (unsigned I = 0; I < Last->getNumSuccessors(); I++)
                SplitCriticalEdge(Last, I,
                                  CriticalEdgeSplittingOptions().setIgnoreUnreachableDests());
    }
}

bool hasCall(const BasicBlock &Block) {
    return any_of(Block, [](const Instruction &I) {
        return isa<CallBase>(I) && !isa<IntrinsicInst>(I) && !cast<CallBase>(I).willReturn();
    });
}

class BlockChooser {
  public:
    BlockChooser(Function &F, const DominatorTree &Dominators) : Dominators(Dominators) {
        for (BasicBlock &Block : F)
            if (BasicBlock *Next = continuationOf(Block))
                Continuations.insert(Next);
    }

    bool needsCounter(BasicBlock &Block) const {
        if (Continuations.count(&Block) || isSanitizerCode(Block) ||
            !Dominators.isReachableFromEntry(&Block) ||
            Block.getFirstInsertionPt() == Block.end() ||
            isa<UnreachableInst>(Block.getFirstNonPHIOrDbgOrLifetime()))
            return false;
        // Nothing later would show that a function was entered if its first call never returned.
        if (Block.isEntryBlock() && hasCall(Block))
            return true;
        return !isImpliedBySuccessors(Block) && !isImpliedByPredecessors(Block);
    }

  private:
    bool isImpliedBySuccessors(BasicBlock &Block) const {
        BasicBlock *Last = &Block;
        while (!isa<InvokeInst>(Last->getTerminator()) && continuationOf(*Last))
            Last = continuationOf(*Last);
        return !succ_empty(Last) && !usualSuccessor(*Last) &&
               all_of(successors(Last), [&](BasicBlock *Next) {
                   return Next != &Block && Dominators.dominates(&Block, Next);
               });
    }

    bool isImpliedByPredecessors(BasicBlock &Block) const {
        return Block.hasNPredecessorsOrMore(2) &&
               all_of(predecessors(&Block), [&](BasicBlock *Before) {
                   return Before != &Block && (Before->getSingleSuccessor() == &Block ||
                                               usualSuccessor(*Before) == &Block);
               });
    }

    const DominatorTree &Dominators;
    SmallPtrSet<BasicBlock *, 16> Continuations;
};

void countBlock(BasicBlock &Block, Constant *Counters, uint64_t Number) {
    BasicBlock::iterator At = Block.getFirstInsertionPt();
    while (isa<AllocaInst>(At))
        ++At;
    QuietBuilder Builder(&*At);
    Type *Byte = Builder.getInt8Ty();
    LoadInst *First = Builder.CreateLoad(bytePointerType(Block.getContext()), Counters);
    Value *Counter = Builder.CreateConstInBoundsGEP1_64(Byte, First, Number);
    LoadInst *Old = Builder.CreateLoad(Byte, Counter);
    // Stop at 255. A counter that wrapped would put a hot edge in a random class, or none.
    // Said in this way, it becomes a compare and an add with carry.
    Value *HasRoom =
        Builder.CreateExtractValue(Builder.CreateBinaryIntrinsic(Intrinsic::usub_with_overflow, Old,
                                                                 Builder.getInt8(UINT8_MAX)),
                                   1);
    StoreInst *Store =
        Builder.CreateStore(Builder.CreateAdd(Old, Builder.CreateZExt(HasRoom, Byte)), Counter);
    // Older versions of TSan do not heed `nosanitize`.
    if (Block.getParent()->hasFnAttribute(Attribute::SanitizeThread)) {
        Old->setAtomic(AtomicOrdering::Monotonic);
        Store->setAtomic(AtomicOrdering::Monotonic);
    }
}

} // namespace

bool isSanitizerCode(const BasicBlock &Block) {
    // The second half of a check, which the first may skip.
    const BasicBlock *Before = Block.getSinglePredecessor();
    if (Before && Before->getTerminator()->getMetadata("nosanitize") &&
        none_of(Block,
                [](const Instruction &I) {
                    return I.mayHaveSideEffects() && !I.getMetadata("nosanitize");
                }) &&
        any_of(successors(&Block), [&](const BasicBlock *Next) {
            return !succ_empty(Next) && is_contained(successors(Before), Next);
        }))
        return true;
    return any_of(Block, [](const Instruction &I) {
        const auto *Call = dyn_cast<CallInst>(&I);
        const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        return Callee && (Callee->getIntrinsicID() == Intrinsic::ubsantrap ||
                          startsWith(Callee->getName(), "__ubsan_handle_"));
    });
}

BasicBlock *usualSuccessor(BasicBlock &Block) {
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
        return Invoke->getNormalDest();
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (Branch && Branch->isConditional())
        for (unsigned Side : {0, 1})
            if (isSanitizerCode(*Branch->getSuccessor(Side)))
                return Branch->getSuccessor(1 - Side);
    return nullptr;
}

BasicBlock *continuationOf(BasicBlock &Block) {
    BasicBlock *Next = usualSuccessor(Block);
    if (!Next || Next == &Block)
        return nullptr;
    for (BasicBlock *Before : predecessors(Next))
        if (Before != &Block &&
            !(isSanitizerCode(*Before) && Before->getSinglePredecessor() == &Block))
            return nullptr;
    return Next;
}

void preserveBranches(Function &F) {
    F.addFnAttr(Attribute::OptForFuzzing);
    if (!F.getFnAttribute(NoTablesAttribute).getValueAsBool()) {
        F.addFnAttr(NoTablesAttribute, "true");
        F.addFnAttr(OurNoTablesAttribute);
    }
}

void preservePersistentLoop(Module &M) {
    SetVector<Function *> Testers;
    if (Function *Test = M.getFunction("__afl_persistent_loop"))
        Testers.insert(Test);
    // The loop may call it through functions of its own.
    for (size_t Done = 0; Done < Testers.size(); Done++)
        for (User *U : Testers[Done]->users())
            if (auto *Call = dyn_cast<CallBase>(U)) {
                Call->setCannotDuplicate();
                Testers.insert(Call->getFunction());
            }
}

void countEdges(Function &F, SourceMap &Source, Unit &Output) {
    // The code generator's jump tables hide nothing.
    if (F.hasFnAttribute(OurNoTablesAttribute)) {
        F.removeFnAttr(NoTablesAttribute);
        F.removeFnAttr(OurNoTablesAttribute);
    }
    splitCriticalEdges(F);
    DominatorTree Dominators(F);
    BlockChooser Chooser(F, Dominators);
    SmallVector<BasicBlock *, 32> Counted;
    for (BasicBlock &Block : F)
        if (Chooser.needsCounter(Block))
            Counted.push_back(&Block);
    std::vector<sp_condition> Conditions = takeConditions(F, Dominators, Counted);
    if (Counted.empty())
        return;
    uint64_t Key = recordWitnesses(F, Dominators, Counted, Source);
    Constant *Counters = Output.addEdgeBlock(F, Counted.size(), Key, Conditions);
    for (size_t Number = 0; Number < Counted.size(); Number++)
        countBlock(*Counted[Number], Counters, Number);
}

} // namespace sp
