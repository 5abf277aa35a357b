// A *witness* is an instruction that still has its place in the source, and so shows that its block
// there has run. Many blocks leave none: of `if (bad) return -1;` only an edge remains. Those are
// found by asking which way the source must go from the branch to the next witness.
#include "llvm_mode/witnesses.h"

#include "llvm_mode/edges.h"
#include "llvm_mode/phrases.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

#include <map>

namespace sp {
namespace {

/// The optimiser may run arithmetic and loads ahead of the branch that guards them.
bool isWitness(const Instruction &I) {
    if (isa<DbgInfoIntrinsic>(I) || I.isLifetimeStartOrEnd() || isa<AssumeInst>(I) ||
        isa<NoAliasScopeDeclInst>(I))
        return false;
    return I.isTerminator() ? !isa<BranchInst>(I) || cast<BranchInst>(I).isConditional()
                            : I.mayHaveSideEffects();
}

class WitnessFinder {
  public:
    WitnessFinder(Function &F, const DominatorTree &Dominators, SourceMap &Map)
        : F(F), Dominators(Dominators), Map(Map) {}

    uint64_t record(ArrayRef<BasicBlock *> Counted) {
        SetVector<BasicBlock *> Steps(Counted.begin(), Counted.end());
        for (BasicBlock &Block : F)
            if (Dominators.isReachableFromEntry(&Block) && !isReport(Block))
                Steps.insert(&Block);
        std::string Name = F.getName().str();
        appendRecords<uint64_t>(Name, {Map.fingerprint(), Steps.size(), Counted.size()});
        uint64_t Key = xxHash64(F.getParent()->getSourceFileName() + Name) | 1;
        unsigned Next = Map.addFunction({Key, uint32_t(Steps.size()), uint32_t(Counted.size())});
        for (BasicBlock *Block : Steps)
            Numbers[Block] = Next++;
        for (BasicBlock *Block : Steps)
            for (Instruction &I : *Block)
                if (isWitness(I))
                    addWitness(I);
        if (std::optional<unsigned> Entry = Map.entryOf(F.getSubprogram()))
            Shown[&F.getEntryBlock()].insert(*Entry);
        for (BasicBlock *Block : Steps)
            addChoices(*Block->getTerminator());
        for (BasicBlock *Block : Steps)
            writeImplications(*Block);
        return Key;
    }

  private:
    /// A copy of a function that was inlined is known by the place of the call; else this is null.
    using Copy = const DILocation *;
    /// Stands for whatever follows a routine's return.
    static constexpr unsigned Beyond = UINT_MAX - 2;

    static bool isReport(BasicBlock &Block) { return succ_empty(&Block) && isSanitizerCode(Block); }

    /// An inlined instruction is also a witness of each call that it came in by.
    void addWitness(Instruction &I) {
        const auto *Call = dyn_cast<CallBase>(&I);
        const auto *Callee =
            Call ? dyn_cast<GlobalValue>(Call->getCalledOperand()->stripPointerCasts()) : nullptr;
        uint64_t Called = Callee ? symbolOf(*Callee) : 0;
        for (const DILocation *At = I.getDebugLoc(); At; At = At->getInlinedAt()) {
            std::optional<unsigned> Number = Map.blockAt(At);
            std::optional<unsigned> Entry = Map.entryOf(At->getScope()->getSubprogram());
            if (Number) {
                Witnessed.insert({At->getInlinedAt(), *Number});
                Map.witnessCall(*Number, Called);
            }
            if (Number || Entry)
                Shown[I.getParent()].insert(Number ? *Number : *Entry);
            Called = Entry ? Map.symbolAt(*Entry) : 0;
        }
    }

    /// The block, in the same copy as `Test`, of the first witness on the only way on from `Start`.
    std::optional<unsigned> landmark(BasicBlock *Start, const DILocation *Test) const {
        SmallPtrSet<BasicBlock *, 8> Passed;
        for (BasicBlock *Block = Start; Block && Passed.insert(Block).second;
             Block = Block->getSingleSuccessor() ? Block->getSingleSuccessor()
                                                 : usualSuccessor(*Block))
            for (Instruction &I : *Block) {
                const DILocation *At = I.getDebugLoc();
                if (isWitness(I) && At && At->getLine()) {
                    while (At && At->getInlinedAt() != Test->getInlinedAt())
                        At = At->getInlinedAt();
                    if (!At || At->getScope()->getSubprogram() != Test->getScope()->getSubprogram())
                        return Beyond;
                    return Map.blockAt(At);
                }
                if (isa<ReturnInst>(I))
                    return Beyond;
            }
        return std::nullopt;
    }

    /// Whether the source can go from `From`, itself included, to `Goal` and pass no other witness.
    bool leadsUnseen(unsigned From, unsigned Goal, Copy In) {
        SmallSetVector<unsigned, 16> Reached;
        Reached.insert(From);
        for (size_t I = 0; I < Reached.size(); I++) {
            if (Reached[I] == Goal)
                return true;
            if (Witnessed.count({In, Reached[I]}))
                continue;
            const auto &Successors = Map.block(Reached[I]).Successors;
            if ((Goal == Beyond && Successors.empty()) || Reached.size() > SearchLimit)
                return true;
            for (const sp_source_successor &Next : Successors)
                Reached.insert(Next.block);
        }
        return false;
    }

    /// The successor of a block that leads to `Goal`, if just one does.
    std::optional<unsigned> onlyWay(unsigned From, unsigned Goal, Copy In) {
        std::optional<unsigned> Found;
        for (const sp_source_successor &Next : Map.block(From).Successors)
            if (Found != Next.block && leadsUnseen(Next.block, Goal, In)) {
                if (Found)
                    return std::nullopt;
                Found = Next.block;
            }
        return Found;
    }

    /// Shows the blocks after `First` for as long as there is no doubt of the way to `Goal`.
    void showWay(BasicBlock *Side, unsigned First, std::optional<unsigned> Goal, Copy In) {
        for (std::optional<unsigned> At = First;
             At && Shown[Side].insert(*At) && Goal && At != Goal && !Witnessed.count({In, *At});)
            At = onlyWay(*At, *Goal, In);
    }

    /// The source's block for each successor of a switch, unless the optimiser has changed its
    /// values. It may have narrowed them.
    static SmallVector<std::optional<unsigned>, 2> matchCases(SwitchInst &Switch,
                                                              const SourceBlock &Source) {
        std::map<uint64_t, unsigned> Cases;
        unsigned Width = Switch.getCondition()->getType()->getIntegerBitWidth();
        for (const auto &[Value, Number] : Source.Cases)
            Cases.emplace(Value.sextOrTrunc(Width).getLimitedValue(), Number);
        SmallVector<std::optional<unsigned>, 2> Sides(Switch.getNumSuccessors());
        for (const auto &Case : Switch.cases()) {
            auto Found = Cases.find(Case.getCaseValue()->getValue().getLimitedValue());
            if (Found == Cases.end())
                return {};
            Sides[Case.getSuccessorIndex()] = Found->second;
            Cases.erase(Found);
        }
        if (all_of(Cases, [&](const auto &Left) { return Left.second == Source.Default; }))
            Sides[0] = Source.Default;
        return Sides;
    }

    void addChoices(Instruction &End) {
        const DILocation *At = End.getDebugLoc();
        std::optional<unsigned> Test = Map.blockAt(At);
        if (!Test || !Map.block(*Test).Test || End.getNumSuccessors() < 2 || isa<InvokeInst>(End) ||
            End.getMetadata("nosanitize") || usualSuccessor(*End.getParent()))
            return;
        const SourceBlock &Source = Map.block(*Test);
        SmallVector<std::optional<unsigned>, 2> Sides, Goals;
        if (auto *Switch = dyn_cast<SwitchInst>(&End); Switch && !Source.Cases.empty())
            Sides = matchCases(*Switch, Source);
        Sides.resize(End.getNumSuccessors());
        for (unsigned I = 0; I < Sides.size(); I++) {
            Goals.push_back(landmark(End.getSuccessor(I), At));
            if (!Sides[I] && Goals[I])
                Sides[I] = onlyWay(*Test, *Goals[I], At->getInlinedAt());
        }
        if (Sides.size() == 2 && Source.Successors.size() == 2)
            for (unsigned I : {0, 1})
                if (Sides[I] && !Sides[1 - I])
                    Sides[1 - I] = Source.Successors[Source.Successors[0].block == Sides[I]].block;
        for (unsigned I = 0; I < Sides.size(); I++)
            if (Sides[I] && End.getSuccessor(I)->getUniquePredecessor())
                showWay(End.getSuccessor(I), *Sides[I], Goals[I], At->getInlinedAt());
    }

    void writeImplications(BasicBlock &Block) {
        unsigned Number = Numbers.lookup(&Block);
        const DomTreeNode *Above = Dominators.getNode(&Block)->getIDom();
        BasicBlock *Next = Block.getSingleSuccessor();
        for (BasicBlock *Implied :
             {Above ? Above->getBlock() : nullptr, Next ? Next : usualSuccessor(Block)})
            if (auto Found = Numbers.find(Implied); Found != Numbers.end())
                Map.imply(Number, Found->second);
        for (unsigned Source : Shown[&Block])
            Map.imply(Number, Source);
    }

    static constexpr size_t SearchLimit = 64;

    Function &F;
    const DominatorTree &Dominators;
    SourceMap &Map;
    DenseMap<const BasicBlock *, unsigned> Numbers;
    DenseMap<const BasicBlock *, SmallSetVector<unsigned, 4>> Shown;
    DenseSet<std::pair<Copy, unsigned>> Witnessed;
};

} // namespace

uint64_t recordWitnesses(Function &F, const DominatorTree &Dominators,
                         ArrayRef<BasicBlock *> Counted, SourceMap &Map) {
    return Map.isEmpty() ? 0 : WitnessFinder(F, Dominators, Map).record(Counted);
}

} // namespace sp
