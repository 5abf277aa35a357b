#include "llvm_mode/variables.h"

#include "llvm_mode/accesses.h"
#include "llvm_mode/conditions.h"
#include "llvm_mode/containers.h"
#include "llvm_mode/debug_types.h"
#include "llvm_mode/evidence.h"
#include "llvm_mode/lengths.h"
#include "llvm_mode/long_arrays.h"
#include "llvm_mode/prober.h"
#include "llvm_mode/reads.h"
#include "llvm_mode/recursion.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/stack_pointers.h"
#include "llvm_mode/walks.h"
#include "llvm_mode/writes.h"

#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

/// Locals and globals outlive any call that is given their address.
bool isAlwaysReadable(Value *Address) {
    Value *Object = stripAddressCasts(stripAddressCasts(Address)->stripInBoundsConstantOffsets());
    auto *Global = dyn_cast<GlobalVariable>(Object);
    return isa<AllocaInst>(Object) ||
           (Global && !Global->isConstant() && !Global->hasExternalWeakLinkage());
}

/// As opposed to a pointer that is only passed on, which could be anything.
bool isFieldAddress(Value *Address) {
    const Value *V = stripAddressCasts(Address);
    for (; isa<GEPOperator>(V); V = cast<GEPOperator>(V)->getPointerOperand())
        if (cast<GEPOperator>(V)->getSourceElementType()->isStructTy())
            return cast<GEPOperator>(V)->getNumIndices() > 1;
    return false;
}

/// The call, if the address comes from this method or function of the standard library.
CallBase *standardCallFor(Value *Address, std::initializer_list<StringRef> Names) {
    auto *Call = dyn_cast<CallBase>(stripAddressCasts(Address));
    return Call && is_contained(Names, standardCallee(*Call)) ? Call : nullptr;
}

class VariableMarker {
  public:
    VariableMarker(Module &M, ArrayRef<Function *> Functions, const Layout &Types,
                   const Places &Pointers, Table &Out)
        : M(M), Functions(Functions), Data(M.getDataLayout()), Types(Types), Pointers(Pointers),
          Memory(Data, Types, Pointers), Stacks(M, Types, Pointers), Arrays(Functions, Memory),
          Out(Out) {}

    void markAll() {
        // These look across functions, so they come before markers add uses of their own.
        gatherEvidence(Functions, Memory, Pointers, Stacks, Out);
        Lengths Unstored(Functions, Memory);
        for (Function *F : Functions) {
            markFunction(*F);
            markWalks(*F, Pointers, Out);
        }
        Unstored.mark(Out);
        markRecursions(M, Functions, Out);
        for (const GlobalVariable &Global : M.globals())
            publishGlobal(Global);
    }

  private:
    void markFunction(Function &F) {
        SmallVector<Instruction *, 64> Original(make_pointer_range(instructions(F)));
        // Before any probe is added, or each value would seem to be handed on to one.
        for (Instruction *I : Original)
            if (auto *Load = dyn_cast<LoadInst>(I))
                noteRead(*Load);
            else if (I->isTerminator())
                noteCondition(*I, [&](LoadInst &Tested) { return lastingVariableOf(Tested); });
        for (Instruction *I : Original) {
            After.emplace(*I, Out);
            if (auto *Store = dyn_cast<StoreInst>(I))
                markStore(*Store);
            else if (auto *Update = dyn_cast<AtomicRMWInst>(I))
                markUpdate(*Update);
            else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(I))
                readBack(Exchange->getPointerOperand(), bitsOf(Exchange->getNewValOperand()));
            else if (auto *Switch = dyn_cast<SwitchInst>(I))
                noteSwitch(*Switch);
            else if (isa<CallInst>(I) || isa<InvokeInst>(I))
                markCall(cast<CallBase>(*I));
        }
    }

    /// Other units see only the symbol of a global that they store to.
    void publishGlobal(const GlobalVariable &Global) {
        Place At = placeOfGlobal(Global);
        if (Global.hasLocalLinkage() || Global.isConstant() || asRecord(withoutArrays(At.Type)))
            return;
        for (const Slot &S : Memory.stateAt(At, 0, sizeInBits(At.Type)))
            publish(S, 0);
    }

    uint64_t bitsOf(const Value *V) const {
        return Data.getTypeStoreSizeInBits(V->getType()).getKnownMinValue();
    }

    void markStore(StoreInst &Store) {
        Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
        bool IsElement = Arrays.probe(Store, *After);
        if (Stacks.probe(Store, *After) || markBitField(Store) || markThroughAlias(Store))
            return;
        // The pointer or reference to an element needs no variable beside that of the array.
        if (IsElement && Memory.withoutAlias(Address) != Address)
            return;
        std::optional<Slot> S = Memory.slotAccessed(Address, Stored->getType());
        if (S && isNamed(*S))
            return After->probe(*S, Address, Stored, kindOf(Stored, *S, Address));
        // Small structs are passed and returned in registers, and stored as such.
        for (const Slot &Field : Memory.stateAt(Pointers.locate(Address), 0, bitsOf(Stored)))
            if (!S && !Field.InArray && (Field.HolderOffset || Field.Bits < bitsOf(Stored)))
                After->readBack(Field, Address);
        // As in `std::get<0>(position) = 1`.
        if (CallBase *Accessor = standardCallFor(Address, {"get"}))
            readBackStandardObject(*Accessor);
    }

    bool markBitField(StoreInst &Store) {
        std::optional<BitField> Field = bitFieldOf(Store);
        if (!Field)
            return false;
        Value *Address = Store.getPointerOperand(), *Unit = Store.getValueOperand();
        std::optional<Slot> S = Memory.exactSlot(Pointers.locate(Address), Unit->getType(),
                                                 Field->Offset, Field->Width);
        if (!S || !isNamed(*S) || Data.isBigEndian())
            return false;
        After->probe(*S, Address, After->extractBits(Unit, Field->Offset, Field->Width),
                     kindOf(Field->Assigned, *S, Address));
        return true;
    }

    /// A store through a local pointer or reference counts for what that was set to.
    bool markThroughAlias(StoreInst &Store) {
        Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
        SmallVector<Value *, 2> Targets = Pointers.targetsOf(Address);
        bool AllNamed = !Targets.empty();
        for (Value *Target : Targets) {
            std::optional<Slot> S = Memory.slotAccessed(Target, Stored->getType());
            if (!S || !isNamed(*S) || isa<InvokeInst>(Target)) {
                AllNamed = false;
                continue;
            }
            for (Term &T : S->Indices)
                T.Index = After->lastValueOf(T.Index, Target);
            Value *Taken = nullptr;
            if (Targets.size() > 1)
                Taken = After->builder().CreateICmpEQ(
                    After->asBytes(Address), After->asBytes(After->lastValueOf(Target, Target)));
            After->probe(*S, Address, Stored, kindOf(Stored, *S, Address), Taken);
        }
        return AllNamed;
    }

    void markUpdate(AtomicRMWInst &Update) {
        Value *Operand = Update.getValOperand();
        std::optional<Slot> S = Memory.slotAccessed(Update.getPointerOperand(), Operand->getType());
        if (!S || !isNamed(*S))
            return;
        if (Value *Stored = valueAfter(Update, After->builder()))
            After->probe(*S, Update.getPointerOperand(), Stored, kindOfUpdate(Update));
    }

    void noteRead(LoadInst &Load) {
        uint8_t Influence = influenceOf(Load);
        if (!Influence)
            return;
        Value *Address = Load.getPointerOperand();
        std::optional<Slot> Exact = Memory.slotAccessed(Address, Load.getType());
        if (!Exact && Load.getType()->isPointerTy())
            Exact = Stacks.slotAt(Address);
        publishElement(Load, Influence);
        // Bit-fields, and small structs, are read several at a time.
        for (const Slot &S : Exact ? SmallVector<Slot, 1>{*Exact}
                                   : Memory.stateAt(Pointers.locate(Address), 0, bitsOf(&Load)))
            publish(S, Influence);
    }

    /// A local is mostly tested just after it is set, so that edges tell all there is to tell.
    std::optional<uint64_t> lastingVariableOf(LoadInst &Load) {
        std::optional<Slot> S = Memory.slotAccessed(Load.getPointerOperand(), Load.getType());
        if (!S || !isNamed(*S) || S->Names.size() > 1)
            return std::nullopt;
        const Label &Name = S->Names.front();
        if (!isLasting(Name))
            return std::nullopt;
        return Out.idOf(Out.addVariable(*S, Name));
    }

    void publish(const Slot &S, uint8_t Flags) {
        for (const Label &Name : S.Names)
            if (!Name.Name.empty())
                Out.publish(Out.addVariable(S, Name), Flags);
    }

    /// Another unit may store to the elements of a field or a global that this one only reads.
    void publishElement(LoadInst &Load, uint8_t Flags) {
        std::optional<Slot> S = Memory.anyElement(Load.getPointerOperand(), Load.getType());
        if (S && (isLasting(S->Names.front()) || Arrays.holdsState(*S)))
            publish(*S, Flags);
    }

    void noteSwitch(SwitchInst &Switch) {
        LoadInst *Load = loadBehind(Switch.getCondition());
        if (Load)
            publishElement(*Load, SP_VARIABLE_SWITCHED_ON);
        if (auto S = Load ? Memory.slotAccessed(Load->getPointerOperand(), Load->getType())
                          : std::nullopt)
            publish(*S, SP_VARIABLE_SWITCHED_ON);
    }

    void markCall(CallBase &Call) {
        if (Call.isMustTailCall() || Call.doesNotReturn())
            return;
        if (std::optional<BlockWrite> Write = blockWriteOf(Call)) {
            if (isa<MemIntrinsic>(Call) || isAlwaysReadable(Write->Destination))
                readBack(Write->Destination, Write->Size * 8);
            return;
        }
        if (isa<IntrinsicInst>(Call) || standardCallee(Call) == "tie")
            return;
        if (mayChangeItsObject(Call) && readBackStandardObject(Call))
            return;
        if (standardCallee(Call) == "operator=")
            readBackTied(Call.getArgOperand(0));
        // As in `std::rotate(dials.begin(), ...)` or `std::swap(dials[i], dials[j])`.
        CallBase *Accessor = nullptr;
        if (!standardCallee(Call).empty() && Call.arg_size() && mayWriteScalar(Call, 0))
            Accessor = standardCallFor(Call.getArgOperand(0), {"begin", "operator[]"});
        if (Accessor && readBackStandardObject(*Accessor))
            return;
        for (unsigned I = 0; I < Call.arg_size(); I++)
            if (mayWriteScalar(Call, I))
                readBackArgument(Call, Call.getArgOperand(I));
    }

    /// `std::tie(x, y) = ...` assigns to a temporary that refers to the variables.
    void readBackTied(Value *Tuple) {
        for (User *U : make_early_inc_range(Tuple->users()))
            if (CallBase *Tie = isa<AllocaInst>(Tuple) ? standardCallFor(U, {"tie"}) : nullptr)
                for (Value *Address : drop_begin(Tie->args()))
                    readBackArgument(*Tie, Address);
    }

    /// The scalar or small array that an address stands for, if it can change and is no buffer.
    std::optional<Slot> slotPassed(const Place &At) const {
        auto Passed = Types.slotStartingAt(
            At, [&](const DIType *T) { return Types.holdsState(withoutArrays(T)); });
        if (!Passed) // Perhaps an element within an array.
            Passed = Types.slotStartingAt(At, [&](const DIType *T) { return Types.holdsState(T); });
        if (!Passed)
            return std::nullopt;
        const DIType *Element = withoutArrays(Passed->Type);
        bool IsBuffer = Passed->InOpenArray || (isByte(Element) && asArray(Passed->Type));
        return IsBuffer || isConst(Passed->Type) || isConst(Element) ? std::nullopt : Passed;
    }

    void readBackArgument(CallBase &Call, Value *Address) {
        Place At = Pointers.locate(Address);
        std::optional<Slot> Passed = slotPassed(At);
        if (!Passed)
            return;
        if (isAlwaysReadable(Address))
            return readBack(Address, Passed->Bits);
        bool IsChosenElement =
            !Passed->Indices.empty() && isa<GEPOperator>(stripAddressCasts(Address));
        bool IsField = At.Indices.empty() && Passed->HolderOffset && isFieldAddress(Address);
        if ((IsChosenElement || IsField) && keepsMemoryAlive(Call))
            for (const Slot &S : Memory.stateAt(At, 0, Passed->Bits))
                After->readBackIfValid(S, Address);
    }

    /// The standard library has no probes, so its pairs, atomics and so on are
    /// read back after each call that may change them, as is the size of a container.
    bool readBackStandardObject(CallBase &Call) {
        std::optional<Slot> Object = Pointers.readableReceiverOf(Call);
        if (!Object || !isNamed(*Object))
            return false;
        Value *Address = Call.getArgOperand(Call.hasStructRetAttr());
        if (isPlainValue(Object->Type)) {
            readBack(Address, Object->Bits);
            return true;
        }
        std::optional<Container> Sized = Container::resizedBy(Call, Object->Type);
        if (!Sized)
            return false;
        Value *Size = Sized->loadSize(After->builder(), After->asBytes(Address));
        Object->Names.front() = Object->Names.front().with("", ".size()");
        Object->Type = Sized->sizeType();
        Object->Bits = bitsOf(Size);
        Object->IsSigned = false;
        After->probe(*Object, Address, Size, SP_SITE_INDIRECT);
        return true;
    }

    void readBack(Value *Address, uint64_t Bits) {
        for (const Slot &S : Memory.stateAt(Pointers.locate(Address), 0, Bits))
            After->readBack(S, Address);
    }

    sp_site_kind kindOf(Value *Assigned, const Slot &S, Value *Address) const {
        return kindOfAssignment(Assigned, [&](LoadInst &Load) {
            if (Load.getPointerOperand() == Address)
                return true;
            if (isa<AllocaInst>(Load.getPointerOperand()) && isa<AllocaInst>(Address))
                return false;
            std::optional<Slot> Read =
                Memory.slotAccessed(Load.getPointerOperand(), Load.getType());
            return Read && Read->Names.front().Name == S.Names.front().Name;
        });
    }

    Module &M;
    ArrayRef<Function *> Functions;
    const DataLayout &Data;
    const Layout &Types;
    const Places &Pointers;
    Accesses Memory;
    StackPointers Stacks;
    LongArrays Arrays;
    Table &Out;
    std::optional<Prober> After; ///< The instruction in hand.
};

} // namespace

void markVariables(Module &M, const Layout &Types, const Places &Pointers, Table &Variables) {
    SmallVector<Function *, 0> Functions;
    for (Function &F : M)
        if (isSelected(F) && F.getSubprogram() && !isStandardLibrary(F))
            Functions.push_back(&F);
    VariableMarker(M, Functions, Types, Pointers, Variables).markAll();
}

} // namespace sp
