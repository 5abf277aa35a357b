#include "llvm_mode/evidence.h"

#include "llvm_mode/flow.h"
#include "llvm_mode/function_loops.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/writes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace sp {
namespace {

/// All the code of a macro has one line and column, so its constants tell the places in it apart.
uint64_t hashOfPlace(const Instruction &I, const Value *Operand) {
    std::string Text;
    raw_string_ostream Stream(Text);
    if (const DILocation *At = I.getDebugLoc())
        Stream << sys::path::filename(At->getFilename()) << ':' << At->getLine() << ':'
               << At->getColumn();
    if (const auto *Number = dyn_cast_or_null<ConstantInt>(Operand))
        Stream << ':' << Number->getValue();
    else if (isa_and_nonnull<GlobalValue>(Operand))
        Stream << ':' << Operand->getName();
    return uint32_t(xxHash64(Stream.str())); // Half of it keeps the table small.
}

uint64_t idOfResult(const Function &F) {
    return xxHash64((F.getName() + "\nresult").str());
}

uint64_t idOfParameter(const Function &F, unsigned Number) {
    return xxHash64((F.getName() + "\nparameter " + Twine(Number)).str());
}

/// The bits of a storage unit that the front end picks out with shifts and a mask.
std::optional<BitField> bitsExtracted(LoadInst &Unit) {
    using namespace PatternMatch;
    if (!Unit.getType()->isIntegerTy())
        return std::nullopt;
    unsigned Width = Unit.getType()->getIntegerBitWidth();
    Value *V = &Unit;
    auto Step = [&](unsigned Opcode) -> const APInt * {
        auto *Next = V->hasOneUse() ? dyn_cast<BinaryOperator>(V->user_back()) : nullptr;
        const APInt *Operand = nullptr;
        if (!Next || Next->getOpcode() != Opcode || !match(Next->getOperand(1), m_APInt(Operand)))
            return nullptr;
        V = Next;
        return Operand;
    };
    auto Shift = [&](unsigned Opcode) -> unsigned {
        const APInt *Amount = Step(Opcode);
        return Amount ? Amount->getLimitedValue(Width - 1) : 0;
    };
    unsigned Left = Shift(Instruction::Shl), Right = Shift(Instruction::AShr);
    if (Right)
        return Right < Left ? std::optional<BitField>() : BitField{Right - Left, Width - Right, V};
    Right = Shift(Instruction::LShr);
    const APInt *Mask = Step(Instruction::And);
    if (V == &Unit || Left || (Mask && !Mask->isMask()))
        return std::nullopt;
    return BitField{Right, Mask ? Mask->getActiveBits() : Width - Right, V};
}

class Witness {
  public:
    Witness(const Accesses &Memory, const Places &Pointers, const StackPointers &Stacks, Table &Out)
        : Memory(Memory), Pointers(Pointers), Stacks(Stacks), Out(Out) {}

    void examine(Function &F) {
        Loops.emplace(F);
        for (Instruction &I : instructions(F))
            if (auto *Load = dyn_cast<LoadInst>(&I))
                examineLoad(*Load);
            else if (auto *Store = dyn_cast<StoreInst>(&I))
                examineStore(*Store);
            else if (auto *Call = dyn_cast<CallBase>(&I))
                examineCall(*Call);
    }

  private:
    using Ids = SmallVector<uint64_t, 1>;

    static Ids idsOf(const std::optional<Slot> &S) {
        Ids All;
        if (S && isNamed(*S))
            for (const Label &Name : S->Names)
                All.push_back(idOfName(Name));
        return All;
    }

    Ids variablesAt(Value *Address, Type *Accessed, const std::optional<BitField> &Field) const {
        std::optional<Slot> S;
        if (Field)
            S = Memory.exactSlot(Pointers.locate(Address), Accessed, Field->Offset, Field->Width);
        if (!S)
            S = Memory.slotAccessed(Address, Accessed);
        if (!S && Accessed->isPointerTy())
            S = Stacks.slotAt(Address);
        Ids All = idsOf(S);
        All.append(idsOf(Memory.anyElement(Address, Accessed)));
        return All;
    }

    void examineLoad(LoadInst &Load) {
        Value *Address = Load.getPointerOperand();
        Ids Read = variablesAt(Address, Load.getType(), bitsExtracted(Load));
        if (!Read.empty())
            state(Read, Values.usesOf(Load, Likeness::Same), Address);
    }

    void examineStore(StoreInst &Store) {
        Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
        std::optional<BitField> Field = bitFieldOf(Store);
        Ids Written = variablesAt(Address, Stored->getType(), Field);
        // What its callers pass does not make a parameter a state with many transitions.
        if (Written.empty() || isa<Argument>(Stored))
            return;
        // As in `if (++depth > 9)`, which tests the new value without loading it.
        if (isa<Instruction>(Stored) && !Stored->hasOneUse())
            state(Written, Values.usesOf(*Stored, Likeness::Same, &Store), Address);
        // `flags &= 3` looks like the clearing of a bit-field, but is all of its variable.
        if (Field && !Memory.slotAccessed(Address, Stored->getType()))
            Stored = Field->Assigned ? Field->Assigned : Constant::getNullValue(Stored->getType());
        Origins From = originsOf(*Stored, Store);
        for (uint64_t Id : Written) {
            for (auto [Place, Given] : From.Constants)
                Out.addFact(Id, SP_FACT_CONSTANT, hashOfPlace(*Place, Given));
            for (const Argument *Parameter : From.Parameters)
                if (Parameter->getParent()->hasExternalLinkage() && !isa<AllocaInst>(Address))
                    Out.addFact(idOfParameter(*Parameter->getParent(), Parameter->getArgNo()),
                                SP_FACT_SHARED, Id);
        }
    }

    void examineCall(CallBase &Call) {
        const Function *Callee = Call.getCalledFunction();
        if (!Callee || Callee->isIntrinsic() || Call.hasMetadata("nosanitize"))
            return;
        if (isStandardLibrary(*Callee))
            return examineStandardCall(Call);
        if (!Callee->isDeclaration())
            return;
        // It may be a getter or a setter; only the unit that defines it can tell.
        if (Call.getType()->isIntegerTy()) {
            Uses Found = Values.usesOf(Call, Likeness::Same);
            Found.Getters.clear();
            state({idOfResult(*Callee)}, Found, nullptr);
        }
        for (unsigned I = 0; I < Callee->arg_size() && !Callee->isVarArg(); I++)
            if (isa<ConstantInt>(Call.getArgOperand(I)) || isa<Function>(Call.getArgOperand(I)))
                Out.addFact(idOfParameter(*Callee, I), SP_FACT_CONSTANT,
                            hashOfPlace(Call, Call.getArgOperand(I)));
    }

    /// These read a variable where the program has no load of its own.
    void examineStandardCall(CallBase &Call) {
        StringRef Name = standardCallee(Call);
        if (Name == "size" || Name == "length" || Name == "empty") {
            if (std::optional<Slot> Object = Pointers.receiverOf(Call); Object && isNamed(*Object))
                state({idOfName(Object->Names.front().with("", ".size()"))},
                      Values.usesOf(Call, Likeness::Same), nullptr);
        } else if (choosesAmongReferences(Call)) {
            for (User *U : Call.users())
                for (Value *Address : Call.args())
                    if (isa<LoadInst>(U) && Address->getType()->isPointerTy())
                        state(idsOf(Memory.slotAccessed(Address, U->getType())),
                              Values.usesOf(*U, Likeness::Computed), nullptr);
        }
    }

    /// `Address` is that of the variable, if it could be the index of a loop.
    void state(ArrayRef<uint64_t> Subjects, const Uses &Found, Value *Address) {
        for (Instruction *Test : Found.Tests) {
            auto *Switch = dyn_cast<SwitchInst>(Test);
            auto *Compare = dyn_cast<CmpInst>(Test);
            if (Compare && Address && Loops->endsLoopOver(*Compare, Address))
                continue;
            uint64_t Place = hashOfPlace(*Test, Compare ? Compare->getOperand(1) : nullptr);
            for (uint64_t Id : Subjects)
                Out.addFact(Id, SP_FACT_TESTED, Place, Switch ? Switch->getNumCases() : 1);
        }
        for (uint64_t Id : Subjects) {
            if (Found.Sizes)
                Out.addFact(Id, SP_FACT_SIZES);
            for (const Function *Getter : Found.Getters)
                if (Getter->hasExternalLinkage())
                    Out.addFact(idOfResult(*Getter), SP_FACT_SHARED, Id);
        }
    }

    const Accesses &Memory;
    const Places &Pointers;
    const StackPointers &Stacks;
    Table &Out;
    Flow Values;
    std::optional<FunctionLoops> Loops; ///< Of the function in hand.
};

} // namespace

void gatherEvidence(ArrayRef<Function *> Functions, const Accesses &Memory, const Places &Pointers,
                    const StackPointers &Stacks, Table &Out) {
    Witness Examiner(Memory, Pointers, Stacks, Out);
    for (Function *F : Functions)
        Examiner.examine(*F);
}

} // namespace sp
