#include "llvm_mode/stack_pointers.h"

#include "llvm_mode/debug_types.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace sp {
namespace {

std::pair<const DIScope *, std::string> keyOf(const Slot &S) {
    return {S.Names.front().Scope, S.Names.front().Name};
}

/// The array behind `array + n` or `&array[n]`.
Value *withoutSubscripts(Value *Pointer) {
    for (;;) {
        Pointer = stripAddressCasts(Pointer);
        auto *Step = dyn_cast<GEPOperator>(Pointer);
        if (!Step || (Step->getNumIndices() > 1 && !Step->getSourceElementType()->isArrayTy()))
            return Pointer;
        Pointer = Step->getPointerOperand();
    }
}

} // namespace

StackPointers::StackPointers(Module &M, const Layout &Types, const Places &Pointers)
    : Types(Types), Pointers(Pointers) {
    using namespace PatternMatch;
    for (Function &F : M)
        for (Instruction &I : instructions(F)) {
            auto *Store = dyn_cast<StoreInst>(&I);
            if (!Store || !isa<GetElementPtrInst>(Store->getValueOperand()))
                continue;
            std::optional<Slot> S = writablePointerAt(Store->getPointerOperand());
            if (Value *Step = S ? stepOf(*Store, *S) : nullptr) {
                Habits &Seen = Stepped[keyOf(*S)];
                bool Falls = match(Step, m_Negative()) || match(Step, m_Neg(m_Value()));
                (Falls ? Seen.Falls : Seen.Rises) = true;
            }
        }
}

/// A pointer to const is a cursor in the input: it moves all the time, and tells nothing.
std::optional<Slot> StackPointers::writablePointerAt(Value *Address) const {
    Place At = Pointers.locate(Address);
    if (!At.Type || Pointers.walksStaticData(Address))
        return std::nullopt;
    std::optional<Slot> S = Types.slotStartingAt(
        At, [](const DIType *T) { return isPointerOrReference(T) && !isReference(T); });
    if (!S || S->Names.size() != 1 || S->Names.front().Name.empty() || isConst(pointeeOf(S->Type)))
        return std::nullopt;
    S->IsSigned = true;
    return S;
}

/// The `n` of `p += n`, or null if the store is anything else.
Value *StackPointers::stepOf(StoreInst &Store, const Slot &S) const {
    auto *Step = dyn_cast<GetElementPtrInst>(Store.getValueOperand());
    if (!Step || Step->getNumIndices() != 1)
        return nullptr;
    auto *Old = dyn_cast<LoadInst>(stripAddressCasts(Step->getPointerOperand()));
    std::optional<Slot> Read = Old ? writablePointerAt(Old->getPointerOperand()) : std::nullopt;
    return Read && keyOf(*Read) == keyOf(S) ? Step->getOperand(1) : nullptr;
}

std::optional<Slot> StackPointers::slotAt(Value *Address) const {
    std::optional<Slot> S = Stepped.empty() ? std::nullopt : writablePointerAt(Address);
    auto Found = S ? Stepped.find(keyOf(*S)) : Stepped.end();
    return Found != Stepped.end() && Found->second.Rises && Found->second.Falls ? S : std::nullopt;
}

/// A local's origin is a local too, and so a register. All objects share a field's: with
/// several in use at once the value may be unstable, and is then muted like any other.
Value *StackPointers::originOf(StoreInst &Store, const Slot &S) {
    Value *&Origin = Stepped[keyOf(S)].Origin;
    Function *Here = Store.getFunction();
    Type *Word = Type::getInt64Ty(Store.getContext());
    if (auto *Local = dyn_cast_or_null<AllocaInst>(Origin); Local && Local->getFunction() != Here)
        return nullptr; // A lambda that has captured it.
    if (Origin)
        return Origin;
    if (isa<AllocaInst>(Store.getPointerOperand()) && !S.HolderOffset) {
        QuietBuilder Early(&*Here->getEntryBlock().begin());
        Origin = Early.CreateAlloca(Word);
        Early.CreateStore(Constant::getNullValue(Word), Origin);
        return Origin;
    }
    return Origin = new GlobalVariable(*Here->getParent(), Word, false, GlobalValue::PrivateLinkage,
                                       Constant::getNullValue(Word), "__sp_origin");
}

bool StackPointers::probe(StoreInst &Store, Prober &After) {
    Value *Address = Store.getPointerOperand(), *Stored = Store.getValueOperand();
    std::optional<Slot> S = Stored->getType()->isPointerTy() ? slotAt(Address) : std::nullopt;
    // Threads would race on a shared origin, which is harmless until TSan reports it.
    if (!S || Store.getFunction()->hasFnAttribute(Attribute::SanitizeThread))
        return false;
    Value *Origin = originOf(Store, *S), *Step = stepOf(Store, *S);
    if (!Origin)
        return false;
    QuietBuilder &B = After.builder();
    Type *Word = B.getInt64Ty();
    if (!Step)
        B.CreateStore(B.CreatePtrToInt(withoutSubscripts(Stored), Word), Origin);
    Value *Bytes = B.CreateSub(B.CreatePtrToInt(Stored, Word), B.CreateLoad(Word, Origin));
    uint64_t Size = std::max<uint64_t>(sizeInBits(pointeeOf(S->Type)) / 8, 1);
    Value *Elements = isPowerOf2_64(Size) ? B.CreateAShr(Bytes, Log2_64(Size))
                                          : B.CreateSDiv(Bytes, B.getInt64(Size));
    After.probe(*S, Address, Elements,
                !Step                 ? SP_SITE_OTHER
                : isa<Constant>(Step) ? SP_SITE_STEP
                                      : SP_SITE_UPDATE);
    return true;
}

} // namespace sp
