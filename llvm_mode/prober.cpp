#include "llvm_mode/prober.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/markers.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace sp {

Prober::Prober(Instruction &Write, Table &Out) : Write(Write), Out(Out) {}

QuietBuilder &Prober::builder() {
    if (Builder)
        return *Builder;
    if (auto *Invoke = dyn_cast<InvokeInst>(&Write)) {
        SplitCriticalEdge(Invoke, 0);
        Builder.emplace(&*Invoke->getNormalDest()->getFirstInsertionPt());
    } else {
        Builder.emplace(Write.getNextNode());
    }
    Builder->SetCurrentDebugLocation(Write.getDebugLoc());
    return *Builder;
}

Value *Prober::asBytes(Value *Address) {
    return builder().CreatePointerCast(Address, bytePointerType(Write.getContext()));
}

Value *Prober::extractBits(Value *Unit, unsigned Offset, unsigned Width) {
    QuietBuilder &B = builder();
    return B.CreateTrunc(Offset ? B.CreateLShr(Unit, Offset) : Unit, B.getIntNTy(Width));
}

Value *Prober::lastValueOf(Value *V, Value *Target) {
    auto *Definition = dyn_cast<Instruction>(Target);
    if (!Definition || (isa<AllocaInst>(V) && cast<AllocaInst>(V)->isStaticAlloca()))
        return V;
    QuietBuilder Early(&*Definition->getFunction()->getEntryBlock().begin());
    AllocaInst *Copy = Early.CreateAlloca(V->getType());
    Early.CreateStore(Constant::getNullValue(V->getType()), Copy);
    Early.SetInsertPoint(Definition->getNextNode());
    Early.CreateStore(V, Copy);
    return builder().CreateLoad(V->getType(), Copy);
}

/// The stores that set up parameters have no location of their own.
const DILocation *Prober::locationFor(const Label &Name) const {
    const DILocation *Location = Write.getDebugLoc();
    if (Location && Location->getLine())
        return Location;
    DISubprogram *Source = Write.getFunction()->getSubprogram();
    unsigned Line = Name.Kind == SP_VARIABLE_PARAMETER ? Name.Line : Source->getLine();
    return DILocation::get(Source->getContext(), Line, 0, Source);
}

/// Null if the slot is a single variable.
Value *Prober::chosenElement(const Slot &S) {
    QuietBuilder &B = builder();
    Value *Element = B.getInt64(S.FirstElement);
    for (const Term &T : S.Indices) {
        Value *Index = B.CreateSExtOrTrunc(T.Index, B.getInt64Ty());
        Element =
            B.CreateAdd(B.CreateMul(Index, B.getInt64(T.Scale * 8 / int64_t(S.Bits))), Element);
    }
    return S.Indices.empty() ? nullptr : Element;
}

void Prober::probe(const Slot &S, Value *Address, Value *Stored, sp_site_kind Kind, Value *Taken) {
    // A pointer that is only handed in, such as a callback, is not state.
    if (Stored->getType()->isPointerTy() && Kind == SP_SITE_ENTRY)
        return;
    const Label &Name = S.Names.front();
    Probe P;
    for (const Label &Each : S.Names)
        P.Variables.push_back(Out.addVariable(S, Each));
    P.Kind = Kind;
    P.Location = locationFor(Name);
    P.IsSigned = S.IsSigned;
    P.MayBeBulk = S.InArray ? S.InOpenArray || S.IsAnyElement || isByte(S.Type)
                            : Name.Kind == SP_VARIABLE_LOCAL || Name.Kind == SP_VARIABLE_PARAMETER;

    QuietBuilder &B = builder();
    Value *Index = chosenElement(S), *Object = nullptr;
    if (S.IsAnyElement) {
        Object = asBytes(Address);
    } else if (S.HolderOffset) {
        Value *Offset = B.getInt64(*S.HolderOffset);
        if (Index) {
            Value *Skipped = B.CreateSub(Index, B.getInt64(S.FirstElement));
            Offset = B.CreateSub(Offset, B.CreateMul(Skipped, B.getInt64(S.Bits / 8)));
        }
        Object = B.CreateGEP(B.getInt8Ty(), asBytes(Address), Offset);
    }
    if (Taken)
        Index = B.CreateSelect(Taken, Index ? Index : B.getInt64(0), B.getInt64(S.Names.size()));
    Marker::createStore(B, Out.addProbe(std::move(P)), Stored, Object, Index);
}

/// The program does not make these accesses, so TSan could find races in them.
bool Prober::mayReadBack() const {
    return !Write.getFunction()->hasFnAttribute(Attribute::SanitizeThread) &&
           Write.getModule()->getDataLayout().isLittleEndian();
}

Value *Prober::load(const Slot &S, Value *Bytes) {
    QuietBuilder &B = builder();
    if (isFloating(S.Type))
        return B.loadAt(S.Bits == 32 ? B.getFloatTy() : B.getDoubleTy(), Bytes, S.BitOffset / 8);
    if (isPointerOrReference(S.Type))
        return B.loadAt(Bytes->getType(), Bytes, S.BitOffset / 8);
    unsigned Skipped = S.BitOffset % 8;
    Type *Unit = B.getIntNTy(alignTo(Skipped + S.Bits, 8));
    return extractBits(B.loadAt(Unit, Bytes, S.BitOffset / 8), Skipped, S.Bits);
}

void Prober::readBack(const Slot &S, Value *Address) {
    if (mayReadBack())
        probe(S, Address, load(S, asBytes(Address)), SP_SITE_INDIRECT);
}

void Prober::readBackIfValid(const Slot &S, Value *Address) {
    if (!mayReadBack())
        return;
    QuietBuilder &B = builder();
    Value *IsValid = B.CreateIsNotNull(getUnderlyingObject(Address));
    if (Value *Index = chosenElement(S))
        IsValid = B.CreateAnd(IsValid, B.CreateICmpULT(Index, B.getInt64(S.Names.size())));
    Type *Room = ArrayType::get(B.getInt8Ty(), divideCeil(S.BitOffset + S.Bits, 8));
    auto *Blank = new GlobalVariable(*Write.getModule(), Room, true, GlobalValue::PrivateLinkage,
                                     Constant::getNullValue(Room), "__sp_blank");
    Value *Readable = B.CreateSelect(IsValid, asBytes(Address), asBytes(Blank));
    probe(S, Address, load(S, Readable), SP_SITE_INDIRECT, IsValid);
}

} // namespace sp
