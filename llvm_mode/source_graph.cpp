#include "llvm_mode/source_graph.h"

#include "llvm_mode/edges.h"
#include "llvm_mode/phrases.h"
#include "llvm_mode/selection.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/xxhash.h"

namespace sp {
namespace {

/// Finds the functions, and the tables of functions, that a value names.
class Referents {
  public:
    void addFrom(Value *V, bool IsCall, SourceBlock &Block) {
        auto *Named = dyn_cast<Constant>(V);
        if (!Named || isa<ConstantData>(Named) || isa<BlockAddress>(Named) || !leadsToCode(Named))
            return;
        auto *Global = dyn_cast<GlobalValue>(Named);
        if (!Global) {
            for (Value *Part : Named->operands())
                addFrom(Part, IsCall, Block);
            return;
        }
        uint64_t Symbol = symbolOf(*Global);
        if (Known.insert({&Block, Symbol + IsCall}).second)
            Block.References.push_back({Symbol, IsCall, 0});
    }

    void beginRoutine() { Known.clear(); }

    /// Data that another unit defines may.
    bool leadsToCode(Constant *Named) {
        if (const auto *F = dyn_cast<Function>(Named))
            return !F->isIntrinsic() && !isOurOwnName(F->getName());
        auto *Data = dyn_cast<GlobalVariable>(Named);
        if (Data && (Data->isDeclaration() || !Data->hasLocalLinkage()))
            return true;
        // Tables may point at each other, in a chain of any length. Most do not.
        auto [Entry, IsNew] = Answers.try_emplace(Named, true);
        if (!IsNew)
            return Entry->second;
        bool Leads = !isa<BlockAddress>(Named) && any_of(Named->operands(), [&](Value *Part) {
            auto *Table = dyn_cast<GlobalVariable>(Part);
            return Table ? Table->isDeclaration() || !isa<ConstantData>(Table->getInitializer())
                         : !isa<ConstantData>(Part) && leadsToCode(cast<Constant>(Part));
        });
        return Answers[Named] = Leads;
    }

  private:
    DenseMap<const Constant *, bool> Answers;
    DenseSet<std::pair<const SourceBlock *, uint64_t>> Known;
};

/// To leave a scope by `return`, `break` or `goto`, clang stores a number in a slot of its own,
/// runs the clean-ups, and switches on the number. Returns the slot, if the block ends in such a
/// switch.
const AllocaInst *cleanupSlotOf(const BasicBlock &Block) {
    const auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator());
    const auto *Load = Switch ? dyn_cast<LoadInst>(Switch->getCondition()) : nullptr;
    const auto *Local = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
    // The source's variables have their lifetimes marked, or else their loads have a place.
    bool IsClangs =
        Local && !Load->getDebugLoc() && all_of(Local->users(), [](const User *U) {
            return isa<LoadInst>(U) || (isa<StoreInst>(U) && isa<ConstantInt>(U->getOperand(0)));
        });
    return IsClangs ? Local : nullptr;
}

/// Whether the instruction shows that its line has code. The end of a scope has none, and a jump
/// that the source does not spell out has the place of some brace or of another statement.
bool standsForItsLine(const Instruction &I) {
    if (isa<DbgInfoIntrinsic>(I) || I.isLifetimeStartOrEnd() || isa<PHINode, UnreachableInst>(I) ||
        I.getMetadata("nosanitize") || (isa<BitCastInst>(I) && onlyUsedByLifetimeMarkers(&I)))
        return false;
    return !isa<SwitchInst>(I) || !cleanupSlotOf(*I.getParent());
}

class RoutineRecorder {
  public:
    RoutineRecorder(Function &F, const Phrases &Words, Referents &Named, SourceMap &Map)
        : F(F), Words(Words), Named(Named), Map(Map), Dominators(F), Order(&F) {}

    void record() {
        unsigned Count = numberBlocks();
        const DISubprogram *Source = F.getSubprogram();
        Entry = Map.addRoutine({symbolOf(F), 0, Map.Text.add(sourceNameOf(F)),
                                Map.Text.addPath(Source->getFile()), Source->getLine(), Count},
                               Source);
        Map.block(Entry).Lines.push_back({Map.lastRoutine().file, Source->getLine()});
        for (BasicBlock *Block : Order) {
            for (Instruction &I : *Block)
                addInstruction(I, numberOf(Block));
            addWaysOut(*Block);
        }
        std::string Shape = (F.getName() + absolutePath(Source->getFile())).str();
        for (unsigned Number = Entry; Number < Entry + Count; Number++) {
            for (const sp_source_line &Line : Map.block(Number).Lines)
                appendRecords<uint32_t>(Shape, Line.number);
            for (const sp_source_successor &Next : Map.block(Number).Successors)
                appendRecords<uint32_t>(Shape, Next.block - Entry);
            Shape += '\n';
        }
        Map.lastRoutine().identity = xxHash64(Shape);
    }

  private:
    /// A sanitizer's check, or a call that may throw, cuts a block of the source in two.
    unsigned numberBlocks() {
        unsigned Count = 0;
        for (BasicBlock *Block : Order) {
            BasicBlock *Above = dominatorOf(Block);
            const Instruction *End = Above ? Above->getTerminator() : nullptr;
            bool GoesOn = End && (isa<InvokeInst>(End) ? continuationOf(*Above) == Block
                                                       : isCheck(*Above) && !isShared(*Block));
            unsigned Number = GoesOn ? Numbers.lookup(Above) : Count++;
            Numbers[Block] = Number;
        }
        return Count;
    }

    static bool isCheck(BasicBlock &Block) {
        return Block.getTerminator()->getNumSuccessors() == 2 &&
               (Block.getTerminator()->getMetadata("nosanitize") || usualSuccessor(Block));
    }

    /// The trap that all the checks of a function may lead to is no part of any one block.
    static bool isShared(BasicBlock &Block) {
        return succ_empty(&Block) && isSanitizerCode(Block) && !Block.getSinglePredecessor();
    }

    BasicBlock *dominatorOf(BasicBlock *Block) const {
        const DomTreeNode *Above = Dominators.getNode(Block)->getIDom();
        return Above ? Above->getBlock() : nullptr;
    }

    unsigned numberOf(const BasicBlock *Block) const { return Entry + Numbers.lookup(Block); }

    void addInstruction(Instruction &I, unsigned Number) {
        SourceBlock &Block = Map.block(Number);
        if (isa<DbgInfoIntrinsic>(I) || isSanitizerReport(I))
            return;
        auto *Call = dyn_cast<CallBase>(&I);
        for (Use &Operand : I.operands())
            Named.addFrom(Operand, Call && Call->isCallee(&Operand), Block);
        if (auto *Store = dyn_cast<StoreInst>(&I))
            Words.addStore(*Store, Block);
        else if (Call)
            Phrases::addArguments(*Call, Block);
        const DILocation *At = I.getDebugLoc();
        if (!At || !At->getLine() || At->getInlinedAt())
            return;
        I.setDebugLoc(Map.claim(At, Number));
        sp_source_line Line{Map.Text.addPath(At->getFile()), At->getLine()};
        if (standsForItsLine(I) && none_of(Block.Lines, [&](const sp_source_line &Known) {
                return Known.number == Line.number && Known.file == Line.file;
            }))
            Block.Lines.push_back(Line);
    }

    static bool isSanitizerReport(const Instruction &I) {
        return isa<CallBase>(I) && I.getMetadata("nosanitize");
    }

    void addWaysOut(BasicBlock &Block) {
        unsigned Number = numberOf(&Block);
        BasicBlock *Above = dominatorOf(&Block);
        if (Above && numberOf(Above) != Number)
            Map.imply(Number, numberOf(Above));
        Instruction *End = Block.getTerminator();
        if (cleanupSlotOf(Block) || (isCheck(Block) && !isa<InvokeInst>(End)))
            return;
        if (isa<SwitchInst>(End) || (isa<BranchInst>(End) && End->getNumSuccessors() == 2)) {
            Words.addTest(
                *End, [&](BasicBlock *Next) { return numberOf(Next); }, Map.block(Number));
            return;
        }
        for (BasicBlock *Next : successors(End))
            addSuccessor(Number, Next, isa<BranchInst>(End) || Next == usualSuccessor(Block));
        for (Instruction &I : Block)
            if (auto *Store = dyn_cast<StoreInst>(&I); Store && isa<BranchInst>(End))
                followCleanups(*Store, Number);
    }

    void addSuccessor(unsigned Number, BasicBlock *Next, bool IsCertain) {
        auto &Known = Map.block(Number).Successors;
        if (numberOf(Next) == Number ||
            any_of(Known, [&](const auto &Other) { return Other.block == numberOf(Next); }))
            return;
        Known.push_back({numberOf(Next), 0, 0, SP_WISH_OTHER, 0});
        if (IsCertain)
            Map.imply(Number, numberOf(Next));
    }

    /// The clean-ups are shared, but where they lead is settled by the block that enters them.
    void followCleanups(StoreInst &Store, unsigned Number) {
        auto *Chosen = dyn_cast<ConstantInt>(Store.getValueOperand());
        Value *Local = Store.getPointerOperand();
        if (!Chosen || !isCleanupSlot(Local))
            return;
        SmallPtrSet<BasicBlock *, 8> Passed;
        for (BasicBlock *At = Store.getParent()->getSingleSuccessor();
             At && Passed.insert(At).second && none_of(*At, [&](const Instruction &I) {
                 return isa<StoreInst>(I) && I.getOperand(1) == Local;
             });) {
            if (cleanupSlotOf(*At) == Local) {
                At = cast<SwitchInst>(At->getTerminator())
                         ->findCaseValue(Chosen)
                         ->getCaseSuccessor();
                addSuccessor(Number, At, true);
            } else {
                At = At->getSingleSuccessor() ? At->getSingleSuccessor() : usualSuccessor(*At);
            }
        }
    }

    bool isCleanupSlot(const Value *Local) {
        if (!Slot) {
            Slot = nullptr;
            for (BasicBlock *Block : Order)
                Slot = *Slot ? *Slot : cleanupSlotOf(*Block);
        }
        return Local == *Slot;
    }

    Function &F;
    const Phrases &Words;
    Referents &Named;
    SourceMap &Map;
    DominatorTree Dominators;
    ReversePostOrderTraversal<Function *> Order;
    DenseMap<const BasicBlock *, unsigned> Numbers;
    std::optional<const AllocaInst *> Slot;
    unsigned Entry = 0;
};

/// The inline functions of the system's headers are no more the user's than the rest of libc.
bool isUsersCode(const Function &F) {
    const DISubprogram *Source = F.getSubprogram();
    if (!isSelected(F) || !Source || !Source->getLine() || Source->isArtificial() ||
        isStandardLibrary(F))
        return false;
    return !((F.hasAvailableExternallyLinkage() || startsWith(Source->getName(), "__")) &&
             startsWith(absolutePath(Source->getFile()), "/usr/"));
}

SourceBlock &addOpaque(const GlobalValue &Global, SourceMap &Map) {
    uint64_t Symbol = symbolOf(Global);
    const auto *F = dyn_cast<Function>(&Global);
    sp_source_text Name = F ? 0 : Map.Text.add(sourceNameOf(Global));
    return Map.block(
        Map.addRoutine({Symbol, Symbol, Name, 0, 0, 1}, F ? F->getSubprogram() : nullptr));
}

} // namespace

void recordSource(Module &M, const Accesses &Memory, const Places &Pointers, SourceMap &Map) {
    if (M.debug_compile_units().empty())
        return;
    Phrases Words(Memory, Pointers, Map);
    Referents Named;
    for (GlobalValue &Global : M.global_values()) {
        auto *F = dyn_cast<Function>(&Global);
        Named.beginRoutine();
        if (Global.isDeclaration() || startsWith(Global.getName(), "llvm."))
            continue;
        if (F && isUsersCode(*F)) {
            RoutineRecorder(*F, Words, Named, Map).record();
        } else if (F) {
            SourceBlock &Block = addOpaque(*F, Map);
            for (Instruction &I : instructions(*F))
                for (Value *Operand : I.operands())
                    Named.addFrom(Operand, false, Block);
        } else if (auto *Content = cast<Constant>(Global.getOperand(0));
                   !isa<ConstantData>(Content) && Named.leadsToCode(Content)) {
            // An alias is as good as a call of what it stands for.
            Named.addFrom(Content, isa<GlobalAlias>(Global), addOpaque(Global, Map));
        } else {
            continue;
        }
        Map.addToFingerprint(Map.lastRoutine().identity);
    }
}

} // namespace sp
