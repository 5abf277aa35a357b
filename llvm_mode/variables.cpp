#include "llvm_mode/variables.h"

#include "llvm_mode/containers.h"
#include "llvm_mode/debug_types.h"
#include "llvm_mode/markers.h"
#include "llvm_mode/places.h"
#include "llvm_mode/quiet_builder.h"
#include "llvm_mode/reads.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/writes.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {
namespace {

bool isNamed(const Slot &S) {
    return !S.Names.front().Name.empty();
}

bool hasClassOf(const DIType *Declared, Type *Stored) {
    return Stored->isIntegerTy()   ? isInteger(Declared)
           : Stored->isPointerTy() ? isPointerOrReference(Declared)
                                   : Stored->isFloatingPointTy() && isFloating(Declared);
}

/// An extern declaration has no debug information, so the uses must tell.
bool looksSigned(const GlobalVariable &Global, unsigned Bits) {
    for (const User *Load : Global.users())
        for (const User *U : Load->users())
            if (isa<LoadInst>(Load) && (isa<SExtInst>(U) || isa<ZExtInst>(U)))
                return isa<SExtInst>(U);
    return Bits >= 32;
}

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

class VariableMarker {
  public:
    VariableMarker(Module &M, Table &Out)
        : Data(M.getDataLayout()), Types(M), Pointers(M, Types), Out(Out), Builder(M.getContext()) {
    }

    void markFunction(Function &F) {
        SmallVector<Instruction *, 64> Original;
        for (Instruction &I : instructions(F))
            Original.push_back(&I);
        // Read-backs are accesses that the program does not make, and could be reported as races.
        MayReadBack = !F.hasFnAttribute(Attribute::SanitizeThread) && Data.isLittleEndian();
        // Before any probe is added, or each value would seem to be handed on to one.
        for (Instruction *I : Original)
            if (auto *Load = dyn_cast<LoadInst>(I))
                noteRead(*Load);
        for (Instruction *I : Original) {
            Current = I;
            HasInsertPoint = false;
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
        for (const Slot &S : stateAt(At, 0, sizeInBits(At.Type)))
            Out.publish(variableOf(S, S.Names.front()), 0);
    }

  private:
    uint64_t bitsOf(const Value *V) const {
        return Data.getTypeStoreSizeInBits(V->getType()).getKnownMinValue();
    }

    SmallVector<Slot, 1> stateAt(const Place &At, int64_t BitOffset, uint64_t Bits) const {
        auto Found = Types.slotsAt(At, BitOffset, Bits,
                                   [&](const DIType *T) { return Types.holdsState(T); });
        erase_if(Found, [](const Slot &S) { return !isNamed(S); });
        return Found;
    }

    /// The variable that an access of this type reaches, no more and no less.
    std::optional<Slot> exactSlot(const Place &At, Type *Accessed, int64_t BitOffset,
                                  uint64_t Bits) const {
        auto Found = Types.slotsAt(At, BitOffset, Bits, [&](const DIType *T) {
            return Types.holdsState(T) && hasClassOf(T, Accessed);
        });
        if (Found.size() == 1 && Found.front().Bits == Bits)
            return Found.front();
        return std::nullopt;
    }

    /// An integer in a global that another unit defines. It has no type.
    std::optional<Slot> externSlot(Value *Address, Type *Accessed) const {
        int64_t Offset = 0;
        Value *Base = GetPointerBaseWithConstantOffset(stripAddressCasts(Address), Offset, Data);
        auto *Global = dyn_cast<GlobalVariable>(stripAddressCasts(Base));
        if (!Global || !Global->isDeclaration() || !Accessed->isIntegerTy())
            return std::nullopt;
        Slot S;
        S.Bits = Data.getTypeStoreSizeInBits(Accessed);
        std::string Name = demangle(Global->getName().str());
        Type *Whole = Global->getValueType();
        if (Whole->isArrayTy() && Whole->getArrayElementType() == Accessed)
            Name += "[" + std::to_string(Offset * 8 / int64_t(S.Bits)) + "]";
        else if (Whole->isAggregateType())
            Name += "+" + std::to_string(Offset);
        else if (Whole != Accessed)
            return std::nullopt;
        if (startsWith(Name, "std::"))
            return std::nullopt;
        S.Names.push_back({Name, SP_VARIABLE_GLOBAL});
        S.IsSigned = looksSigned(*Global, S.Bits);
        return S;
    }

    std::optional<Slot> slotAccessed(Value *Address, Type *Accessed) const {
        Place At = Pointers.locate(Address);
        if (!At.Type)
            return externSlot(Address, Accessed);
        return exactSlot(At, Accessed, 0, Data.getTypeStoreSizeInBits(Accessed).getKnownMinValue());
    }

    unsigned variableOf(const Slot &S, const Label &Name) {
        return Out.addVariable(Name, S.Type, isFloating(S.Type) ? 64 : S.Bits, S.IsSigned);
    }

    void markStore(StoreInst &Store) {
        Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
        if (markBitField(Store) || markThroughAlias(Store))
            return;
        std::optional<Slot> S = slotAccessed(Address, Stored->getType());
        if (S && isNamed(*S))
            return emit(*S, Address, Stored, kindOf(Stored, *S, Address));
        // Small structs are passed and returned in registers, and stored as such.
        for (const Slot &Field : stateAt(Pointers.locate(Address), 0, bitsOf(Stored)))
            if (!S && !Field.InArray && (Field.HolderOffset || Field.Bits < bitsOf(Stored)))
                readBack(Field, Address);
        // As in `std::get<0>(position) = 1`.
        auto *Accessor = dyn_cast<CallBase>(stripAddressCasts(Address));
        if (Accessor && standardCallee(*Accessor) == "get")
            readBackStandardObject(*Accessor);
    }

    bool markBitField(StoreInst &Store) {
        std::optional<BitField> Field = bitFieldOf(Store);
        if (!Field)
            return false;
        Value *Address = Store.getPointerOperand(), *Unit = Store.getValueOperand();
        std::optional<Slot> S =
            exactSlot(Pointers.locate(Address), Unit->getType(), Field->Offset, Field->Width);
        if (!S || !isNamed(*S) || Data.isBigEndian())
            return false;
        prepareToInsert();
        emit(*S, Address, extractBits(Unit, Field->Offset, Field->Width),
             kindOf(Field->Assigned, *S, Address));
        return true;
    }

    /// A store through a local pointer or reference counts for what that was set to.
    bool markThroughAlias(StoreInst &Store) {
        Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
        SmallVector<Value *, 2> Targets = Pointers.targetsOf(Address);
        bool AllNamed = !Targets.empty();
        for (Value *Target : Targets) {
            std::optional<Slot> S = slotAccessed(Target, Stored->getType());
            if (!S || !isNamed(*S) || isa<InvokeInst>(Target)) {
                AllNamed = false;
                continue;
            }
            prepareToInsert();
            for (Term &T : S->Indices)
                T.Index = lastValueOf(T.Index, Target);
            Value *Taken = nullptr;
            if (Targets.size() > 1)
                Taken =
                    Builder.CreateICmpEQ(asBytes(Address), asBytes(lastValueOf(Target, Target)));
            emit(*S, Address, Stored, kindOf(Stored, *S, Address), Taken);
        }
        return AllNamed;
    }

    /// The value that `V` had when `Target` was last computed, which need not dominate the use.
    Value *lastValueOf(Value *V, Value *Target) {
        auto *Definition = dyn_cast<Instruction>(Target);
        if (!Definition || (isa<AllocaInst>(V) && cast<AllocaInst>(V)->isStaticAlloca()))
            return V;
        QuietBuilder Early(&*Definition->getFunction()->getEntryBlock().begin());
        AllocaInst *Copy = Early.CreateAlloca(V->getType());
        Early.CreateStore(Constant::getNullValue(V->getType()), Copy);
        Early.SetInsertPoint(Definition->getNextNode());
        Early.CreateStore(V, Copy);
        return Builder.CreateLoad(V->getType(), Copy);
    }

    void markUpdate(AtomicRMWInst &Update) {
        Value *Operand = Update.getValOperand();
        std::optional<Slot> S = slotAccessed(Update.getPointerOperand(), Operand->getType());
        if (!S || !isNamed(*S))
            return;
        prepareToInsert();
        if (Value *Stored = valueAfter(Update, Builder))
            emit(*S, Update.getPointerOperand(), Stored, kindOfUpdate(Update));
    }

    void noteRead(LoadInst &Load) {
        uint8_t Influence = influenceOf(Load);
        if (!Influence)
            return;
        Value *Address = Load.getPointerOperand();
        std::optional<Slot> Exact = slotAccessed(Address, Load.getType());
        // Bit-fields, and small structs, are read several at a time.
        for (const Slot &S : Exact ? SmallVector<Slot, 1>{*Exact}
                                   : stateAt(Pointers.locate(Address), 0, bitsOf(&Load)))
            publish(S, Influence);
    }

    void publish(const Slot &S, uint8_t Flags) {
        for (const Label &Name : S.Names)
            if (!Name.Name.empty())
                Out.publish(variableOf(S, Name), Flags);
    }

    void noteSwitch(SwitchInst &Switch) {
        LoadInst *Load = loadBehind(Switch.getCondition());
        if (auto S = Load ? slotAccessed(Load->getPointerOperand(), Load->getType()) : std::nullopt)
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
        if (isa<IntrinsicInst>(Call))
            return;
        if (mayChangeItsObject(Call) && readBackStandardObject(Call))
            return;
        for (unsigned I = 0; I < Call.arg_size(); I++)
            if (mayWriteScalar(Call, I))
                readBackArgument(Call, Call.getArgOperand(I));
    }

    void readBackArgument(CallBase &Call, Value *Address) {
        Place At = Pointers.locate(Address);
        if (!At.Indices.empty())
            return;
        std::optional<Slot> First = Types.slotStartingAt(
            At, [&](const DIType *T) { return Types.holdsState(withoutArrays(T)); });
        if (!First) // Perhaps an element within an array.
            First = Types.slotStartingAt(At, [&](const DIType *T) { return Types.holdsState(T); });
        if (!First || isConst(First->Type) || isConst(withoutArrays(First->Type)) ||
            (First->InArray && (At.NamedElements || isByte(First->Type))) ||
            (asArray(First->Type) && isByte(withoutArrays(First->Type))))
            return;
        if (isAlwaysReadable(Address))
            readBack(Address, First->Bits);
        else if (isFieldAddress(Address) && First->HolderOffset && keepsMemoryAlive(Call))
            readBackUnlessNull(Address, First->Bits);
    }

    /// The callee of `f(&p->field)` may well know not to touch the field if `p` is null.
    void readBackUnlessNull(Value *Address, uint64_t Bits) {
        if (!MayReadBack)
            return;
        prepareToInsert();
        Module &M = *Current->getModule();
        Type *Room = ArrayType::get(Builder.getInt8Ty(), Bits / 8);
        auto *Blank = new GlobalVariable(M, Room, true, GlobalValue::PrivateLinkage,
                                         Constant::getNullValue(Room), "__sp_blank");
        Value *IsThere =
            Builder.CreateIsNotNull(stripAddressCasts(Address)->stripInBoundsConstantOffsets());
        Value *Readable = Builder.CreateSelect(IsThere, asBytes(Address), asBytes(Blank));
        for (const Slot &S : stateAt(Pointers.locate(Address), 0, Bits))
            emit(S, Address, load(S, Readable), SP_SITE_INDIRECT, IsThere);
    }

    /// The standard library has no probes, so its pairs, atomics and so on are
    /// read back after each call that may change them, as is the size of a container.
    bool readBackStandardObject(CallBase &Call) {
        std::optional<Slot> Object = Pointers.receiverOf(Call);
        if (!Object || !isNamed(*Object) || !MayReadBack)
            return false;
        Value *Address = Call.getArgOperand(Call.hasStructRetAttr());
        if (isPlainValue(Object->Type)) {
            readBack(Address, Object->Bits);
        } else if (std::optional<Container> Sized = Container::resizedBy(Call, Object->Type)) {
            prepareToInsert();
            Value *Size = Sized->loadSize(Builder, asBytes(Address));
            Object->Names.front() = Object->Names.front().with("", ".size()");
            Object->Type = Sized->sizeType();
            Object->Bits = bitsOf(Size);
            Object->IsSigned = false;
            emit(*Object, Address, Size, SP_SITE_INDIRECT);
        }
        return true;
    }

    void readBack(Value *Address, uint64_t Bits) {
        for (const Slot &S : stateAt(Pointers.locate(Address), 0, Bits))
            readBack(S, Address);
    }

    void readBack(const Slot &S, Value *Address) {
        if (!MayReadBack)
            return;
        prepareToInsert();
        emit(S, Address, load(S, asBytes(Address)), SP_SITE_INDIRECT);
    }

    Value *load(const Slot &S, Value *Bytes) {
        if (isFloating(S.Type))
            return Builder.loadAt(S.Bits == 32 ? Builder.getFloatTy() : Builder.getDoubleTy(),
                                  Bytes, S.BitOffset / 8);
        if (isPointerOrReference(S.Type))
            return Builder.loadAt(Bytes->getType(), Bytes, S.BitOffset / 8);
        unsigned Skipped = S.BitOffset % 8;
        Type *Unit = Builder.getIntNTy(alignTo(Skipped + S.Bits, 8));
        return extractBits(Builder.loadAt(Unit, Bytes, S.BitOffset / 8), Skipped, S.Bits);
    }

    sp_site_kind kindOf(Value *Assigned, const Slot &S, Value *Address) const {
        return kindOfAssignment(Assigned, [&](LoadInst &Load) {
            if (Load.getPointerOperand() == Address)
                return true;
            if (isa<AllocaInst>(Load.getPointerOperand()) && isa<AllocaInst>(Address))
                return false;
            std::optional<Slot> Read = slotAccessed(Load.getPointerOperand(), Load.getType());
            return Read && Read->Names.front().Name == S.Names.front().Name;
        });
    }

    /// New code goes after the current instruction, in the order of its making.
    void prepareToInsert() {
        if (std::exchange(HasInsertPoint, true))
            return;
        if (auto *Invoke = dyn_cast<InvokeInst>(Current)) {
            SplitCriticalEdge(Invoke, 0);
            Builder.SetInsertPoint(&*Invoke->getNormalDest()->getFirstInsertionPt());
        } else {
            Builder.SetInsertPoint(Current->getNextNode());
        }
        Builder.SetCurrentDebugLocation(Current->getDebugLoc());
    }

    Value *asBytes(Value *Address) {
        return Builder.CreatePointerCast(Address, bytePointerType(Builder.getContext()));
    }

    Value *extractBits(Value *Unit, unsigned Offset, unsigned Width) {
        return Builder.CreateTrunc(Offset ? Builder.CreateLShr(Unit, Offset) : Unit,
                                   Builder.getIntNTy(Width));
    }

    /// The stores that set up parameters have no location of their own.
    const DILocation *locationFor(const Label &Name) const {
        const DILocation *Location = Current->getDebugLoc();
        if (Location && Location->getLine())
            return Location;
        DISubprogram *Source = Current->getFunction()->getSubprogram();
        unsigned Line = Name.Kind == SP_VARIABLE_PARAMETER ? Name.Line : Source->getLine();
        return DILocation::get(Source->getContext(), Line, 0, Source);
    }

    /// If `Taken` is given and false, the store was to another variable.
    void emit(const Slot &S, Value *Address, Value *Stored, sp_site_kind Kind,
              Value *Taken = nullptr) {
        const Label &Name = S.Names.front();
        // A pointer that is only handed in, such as a callback, is not state.
        if (Stored->getType()->isPointerTy() && Kind == SP_SITE_ENTRY)
            return;
        prepareToInsert();
        Probe P;
        for (const Label &Each : S.Names)
            P.Variables.push_back(variableOf(S, Each));
        P.Kind = Kind;
        P.Location = locationFor(Name);
        P.IsSigned = S.IsSigned;
        P.MayBeBulk = S.InArray
                          ? S.InOpenArray || isByte(S.Type)
                          : Name.Kind == SP_VARIABLE_LOCAL || Name.Kind == SP_VARIABLE_PARAMETER;

        Value *Index = nullptr, *Object = nullptr;
        auto Size = static_cast<int64_t>(S.Bits / 8);
        for (const Term &T : S.Indices) {
            Value *Part = Builder.CreateSExtOrTrunc(T.Index, Builder.getInt64Ty());
            Part = Builder.CreateMul(Part, Builder.getInt64(T.Scale / Size));
            Index = Index ? Builder.CreateAdd(Index, Part) : Part;
        }
        if (S.HolderOffset) {
            Value *Offset = Builder.getInt64(*S.HolderOffset);
            if (Index)
                Offset =
                    Builder.CreateSub(Offset, Builder.CreateMul(Index, Builder.getInt64(Size)));
            Object = Builder.CreateGEP(Builder.getInt8Ty(), asBytes(Address), Offset);
        }
        if (Index)
            Index = Builder.CreateAdd(Index, Builder.getInt64(S.FirstElement));
        if (Taken)
            Index = Builder.CreateSelect(Taken, Index ? Index : Builder.getInt64(0),
                                         Builder.getInt64(S.Names.size()));
        Marker::createStore(Builder, Out.addProbe(std::move(P)), Stored, Object, Index);
    }

    const DataLayout &Data;
    Layout Types;
    Places Pointers;
    Table &Out;
    QuietBuilder Builder;
    Instruction *Current = nullptr;
    bool HasInsertPoint = false, MayReadBack = true;
};

} // namespace

void markVariables(Module &M, Table &Variables) {
    VariableMarker Walker(M, Variables);
    for (Function &F : M)
        if (isSelected(F) && F.getSubprogram() && !isStandardLibrary(F))
            Walker.markFunction(F);
    for (const GlobalVariable &Global : M.globals())
        Walker.publishGlobal(Global);
}

} // namespace sp
