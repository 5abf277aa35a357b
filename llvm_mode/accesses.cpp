#include "llvm_mode/accesses.h"

#include "llvm_mode/debug_types.h"

#include "llvm/Demangle/Demangle.h"

namespace sp {
namespace {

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

} // namespace

SmallVector<Slot, 1> Accesses::stateAt(const Place &At, int64_t BitOffset, uint64_t Bits) const {
    auto Found =
        Types.slotsAt(At, BitOffset, Bits, [&](const DIType *T) { return Types.holdsState(T); });
    erase_if(Found, [](const Slot &S) { return !isNamed(S); });
    return Found;
}

std::optional<Slot> Accesses::exactSlot(const Place &At, Type *Accessed, int64_t BitOffset,
                                        uint64_t Bits) const {
    auto Found = Types.slotsAt(At, BitOffset, Bits, [&](const DIType *T) {
        return Types.holdsState(T) && hasClassOf(T, Accessed);
    });
    if (Found.size() == 1 && Found.front().Bits == Bits)
        return Found.front();
    return std::nullopt;
}

std::optional<Slot> Accesses::externSlot(Value *Address, Type *Accessed) const {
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
    if (startsWith(Name, "std::") || isOurOwnName(Name))
        return std::nullopt;
    S.Names.push_back({Name, SP_VARIABLE_GLOBAL});
    S.IsSigned = looksSigned(*Global, S.Bits);
    return S;
}

std::optional<Slot> Accesses::slotAccessed(Value *Address, Type *Accessed) const {
    Place At = Pointers.locate(Address);
    if (!At.Type)
        return externSlot(Address, Accessed);
    if (Accessed->isPointerTy() && Pointers.walksStaticData(Address))
        return Types.slotStartingAt(
            At, [](const DIType *T) { return isPointerOrReference(T) && !isReference(T); });
    return exactSlot(At, Accessed, 0, Data.getTypeStoreSizeInBits(Accessed).getKnownMinValue());
}

Value *Accesses::withoutAlias(Value *Address) const {
    SmallVector<Value *, 2> Targets = Pointers.targetsOf(Address);
    return Targets.size() == 1 ? Targets.front() : Address;
}

std::optional<Slot> Accesses::anyElement(Value *Address, Type *Accessed) const {
    if (!Accessed->isIntegerTy() || isa<AllocaInst>(Address))
        return std::nullopt;
    Address = withoutAlias(Address);
    Place At = Pointers.locate(Address);
    if (At.Indices.empty())
        return std::nullopt;
    if (!At.Type) {
        auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Address));
        std::optional<Slot> First = Global ? externSlot(Global, Accessed) : std::nullopt;
        if (!First || First->Names.front().Name.back() != ']')
            return std::nullopt;
        std::string &Name = First->Names.front().Name;
        Name.replace(Name.rfind('['), std::string::npos, "[]");
        First->IsAnyElement = true;
        return First;
    }
    At.MergesElements = true;
    if (At.Name.Name.empty())
        At.Name = At.BufferName;
    std::optional<Slot> S = exactSlot(At, Accessed, 0, Data.getTypeStoreSizeInBits(Accessed));
    return S && S->IsAnyElement && isNamed(*S) ? S : std::nullopt;
}

} // namespace sp
