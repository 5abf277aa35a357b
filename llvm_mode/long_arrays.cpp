#include "llvm_mode/long_arrays.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/flow.h"
#include "llvm_mode/writes.h"

#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

/// How many locals a value is followed through on its way from one element to another.
constexpr unsigned TemporaryLimit = 2;

bool anyValueOf(LoadInst &Local, function_ref<bool(Value *)> Matches) {
    Value *Address = Local.getPointerOperand();
    return isa<AllocaInst>(Address) && any_of(Address->users(), [&](User *U) {
               return isa<StoreInst>(U) && U->getOperand(1) == Address && Matches(U->getOperand(0));
           });
}

/// `out[size++] = c`, where the subscript is stepped in passing.
bool isAppend(Value *Address) {
    auto *Element = dyn_cast<User>(stripAddressCasts(Address));
    if (!isa_and_nonnull<GetElementPtrInst>(Element) && !isa_and_nonnull<CallBase>(Element))
        return false;
    return any_of(Element->operands(), [](Value *Operand) {
        Value *Subscript = stripConversions(Operand);
        return isa<Instruction>(Subscript) && Subscript->getType()->isIntegerTy() &&
               !Subscript->hasOneUse() && any_of(Subscript->users(), [](User *U) {
                   return (isa<StoreInst>(U) || opcodeOf(U) == Instruction::Add) &&
                          !cast<Instruction>(U)->hasMetadata("nosanitize");
               });
    });
}

/// Constants beside a computed value or a parameter are most often the bounds that it is clamped
/// to.
bool isChoiceOfConstants(const Origins &From, const StoreInst &Store) {
    auto IsFromCaller = [&](auto Given) {
        return Given.first->getFunction() != Store.getFunction();
    };
    return !From.Constants.empty() && !From.MayBeComputed &&
           (From.Parameters.empty() || all_of(From.Constants, IsFromCaller));
}

} // namespace

LongArrays::LongArrays(ArrayRef<Function *> Functions, const Accesses &Memory) : Memory(Memory) {
    for (Function *F : Functions) {
        std::optional<FunctionLoops> Loops;
        for (Instruction &I : instructions(*F)) {
            auto *Store = dyn_cast<StoreInst>(&I);
            if (!Store)
                continue;
            Value *Address = Store->getPointerOperand();
            std::optional<Slot> S = Memory.anyElement(Address, Store->getValueOperand()->getType());
            if (!S)
                continue;
            if (!Loops)
                Loops.emplace(*F);
            Address = Memory.withoutAlias(Address);
            if (!Loops->sweeps(*Store, Address) && (asEnum(S->Type) || !isAppend(Address)))
                consider(*Store, *S);
        }
    }
}

/// Whether the load is of an element, or of a local that was computed from one.
bool LongArrays::readsArray(LoadInst &Load, const Slot &S, unsigned Depth) const {
    if (std::optional<Slot> Read = Memory.anyElement(Load.getPointerOperand(), Load.getType()))
        return Read->Names.front().Name == S.Names.front().Name;
    return Depth && anyValueOf(Load, [&](Value *Given) {
               return isUpdate(kindOfAssignment(
                   Given, [&](LoadInst &Inner) { return readsArray(Inner, S, Depth - 1); }));
           });
}

void LongArrays::consider(StoreInst &Store, const Slot &S) {
    Value *Stored = Store.getValueOperand();
    auto IsElement = [&](Value *V) {
        auto *Load = dyn_cast<LoadInst>(stripConversions(V));
        return Load && readsArray(*Load, S, 0);
    };
    // Sorting and decompressing copy one element to another.
    auto *Load = dyn_cast<LoadInst>(stripConversions(Stored));
    bool IsCopy =
        IsElement(Stored) || (Load && anyValueOf(*Load, IsElement) &&
                              !anyValueOf(*Load, [&](Value *V) { return !IsElement(V); }));
    sp_site_kind Kind = kindOfAssignment(
        Stored, [&](LoadInst &Read) { return !IsCopy && readsArray(Read, S, TemporaryLimit); });
    Origins From = originsOf(*Stored, Store);
    bool IsState = asEnum(S.Type) || isUpdate(Kind);
    if (!IsState && !isChoiceOfConstants(From, Store))
        return;
    Candidates.try_emplace(&Store, S, Kind);
    // A zero may end a string, so it is taken for a reset only beside other stores of state.
    if (IsState || any_of(From.Constants, [](auto Given) { return !Given.second->isNullValue(); }))
        Stateful.insert(idOfName(S.Names.front()));
}

bool LongArrays::probe(StoreInst &Store, Prober &After) const {
    auto Found = Candidates.find(&Store);
    if (Found == Candidates.end() || !holdsState(Found->second.first))
        return false;
    const auto &[S, Kind] = Found->second;
    After.probe(S, Store.getPointerOperand(), Store.getValueOperand(), Kind);
    return true;
}

} // namespace sp
