#include "llvm_mode/writes.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/places.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace sp {
namespace {

using namespace PatternMatch;

constexpr unsigned ExpressionDepthLimit = 6, CallDepthLimit = 3;

bool isComputedFrom(Value *V, function_ref<bool(LoadInst &)> IsVariable, unsigned Depth) {
    auto *I = dyn_cast<Instruction>(stripConversions(V));
    if (!I || Depth == 0)
        return false;
    if (auto *Load = dyn_cast<LoadInst>(I); Load && IsVariable(*Load))
        return true;
    return any_of(I->operands(),
                  [&](Value *Operand) { return isComputedFrom(Operand, IsVariable, Depth - 1); });
}

bool callsNothingThatFrees(const CallBase &Call, unsigned Depth) {
    Function *Callee = Call.getCalledFunction();
    if (!Callee || Callee->isDeclaration())
        return Callee && (Callee->isIntrinsic() || Callee->doesNotFreeMemory() ||
                          startsWith(Callee->getName(), "__ubsan_"));
    // After an atomic operation, another thread may free the memory.
    return Depth && !Callee->isInterposable() && all_of(instructions(*Callee), [&](Instruction &I) {
               auto *Inner = dyn_cast<CallBase>(&I);
               return Inner ? Inner->doesNotReturn() || callsNothingThatFrees(*Inner, Depth - 1)
                            : !I.isAtomic();
           });
}

} // namespace

Value *stripConversions(Value *V) {
    for (;;) {
        // UBSan computes with an intrinsic that also reports overflow.
        if (!isa<CastInst>(V) && !isa<ExtractValueInst>(V))
            return V;
        V = cast<Instruction>(V)->getOperand(0);
    }
}

unsigned opcodeOf(const Value *V) {
    if (const auto *Checked = dyn_cast<WithOverflowInst>(V))
        return Checked->getBinaryOp();
    return Operator::getOpcode(V);
}

std::optional<BitField> bitFieldOf(StoreInst &Store) {
    Value *Unit = Store.getValueOperand(), *Assigned = nullptr, *Old = nullptr;
    const APInt *Kept = nullptr;
    auto Cleared = m_And(m_Value(Old), m_APInt(Kept));
    if (!match(Unit, m_Or(Cleared, m_Value(Assigned))) && !match(Unit, Cleared))
        return std::nullopt;
    auto *Load = dyn_cast<LoadInst>(Old);
    APInt Replaced = ~*Kept;
    if (!Load || Load->getPointerOperand() != Store.getPointerOperand() ||
        !Replaced.isShiftedMask())
        return std::nullopt;
    // The front end masks the new value and shifts it into place.
    Value *Inner = nullptr;
    if (Assigned && match(Assigned, m_Shl(m_Value(Inner), m_Constant())))
        Assigned = Inner;
    if (Assigned && match(Assigned, m_And(m_Value(Inner), m_Constant())))
        Assigned = Inner;
    unsigned Width =
        Replaced.reverseBits().getActiveBits() + Replaced.getActiveBits() - Replaced.getBitWidth();
    return BitField{Replaced.getActiveBits() - Width, Width, Assigned};
}

LoadInst *loadBehind(Value *V) {
    Value *Inner = nullptr;
    for (V = stripConversions(V); match(V, m_And(m_Value(Inner), m_Constant())) ||
                                  match(V, m_Shift(m_Value(Inner), m_Constant()));)
        V = Inner;
    return dyn_cast<LoadInst>(V);
}

sp_site_kind kindOfAssignment(Value *Assigned, function_ref<bool(LoadInst &)> IsVariable) {
    if (!Assigned || isa<Constant>(Assigned))
        return SP_SITE_CONSTANT;
    Value *V = stripConversions(Assigned);
    if (isa<Argument>(V))
        return SP_SITE_ENTRY;
    if (!isComputedFrom(V, IsVariable, ExpressionDepthLimit))
        return SP_SITE_OTHER;
    auto IsOld = [&](unsigned Operand) {
        LoadInst *Load = loadBehind(cast<User>(V)->getOperand(Operand));
        bool IsWhole = Load == stripConversions(cast<User>(V)->getOperand(Operand));
        // Only a bit-field is read with shifts, from a unit that is loaded again for the store.
        return Load && IsVariable(*Load) &&
               (IsWhole || count_if(Load->getPointerOperand()->users(), [](User *U) {
                    return isa<StoreInst>(U) && bitFieldOf(*cast<StoreInst>(U));
                }));
    };
    auto IsFixed = [&](unsigned Operand) {
        return isa<Constant>(cast<User>(V)->getOperand(Operand));
    };
    switch (opcodeOf(V)) {
    case Instruction::Add:
    case Instruction::FAdd:
        if (IsFixed(0) && IsOld(1))
            return SP_SITE_STEP;
        [[fallthrough]];
    case Instruction::Sub:
    case Instruction::FSub:
        return IsOld(0) && IsFixed(1) ? SP_SITE_STEP : SP_SITE_UPDATE;
    case Instruction::And:
    case Instruction::Or:
    case Instruction::Xor:
        return IsOld(0) || IsOld(1) ? SP_SITE_BITWISE : SP_SITE_UPDATE;
    default:
        return SP_SITE_UPDATE;
    }
}

sp_site_kind kindOfUpdate(const AtomicRMWInst &Update) {
    switch (Update.getOperation()) {
    case AtomicRMWInst::Xchg:
        return SP_SITE_OTHER;
    case AtomicRMWInst::And:
    case AtomicRMWInst::Or:
    case AtomicRMWInst::Xor:
        return SP_SITE_BITWISE;
    default:
        return isa<Constant>(Update.getValOperand()) ? SP_SITE_STEP : SP_SITE_UPDATE;
    }
}

Value *valueAfter(AtomicRMWInst &Update, IRBuilderBase &Builder) {
    Value *Operand = Update.getValOperand();
    switch (Update.getOperation()) {
    case AtomicRMWInst::Xchg:
        return Operand;
    case AtomicRMWInst::Add:
        return Builder.CreateAdd(&Update, Operand);
    case AtomicRMWInst::Sub:
        return Builder.CreateSub(&Update, Operand);
    case AtomicRMWInst::And:
        return Builder.CreateAnd(&Update, Operand);
    case AtomicRMWInst::Or:
        return Builder.CreateOr(&Update, Operand);
    case AtomicRMWInst::Xor:
        return Builder.CreateXor(&Update, Operand);
    default:
        return nullptr;
    }
}

std::optional<BlockWrite> blockWriteOf(CallBase &Call) {
    auto SizeAt = [&](unsigned Number) -> uint64_t {
        auto *Size = dyn_cast<ConstantInt>(Call.getArgOperand(Number));
        return Size ? Size->getLimitedValue(1U << 20) : 0;
    };
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || Call.arg_size() < 3)
        return std::nullopt;
    // With _FORTIFY_SOURCE they are called "memcpy.inline" or "__memcpy_chk".
    StringRef Name = Callee->getName().split('.').first.ltrim('_');
    Name.consume_back("_chk");
    BlockWrite Write{};
    if (isa<MemIntrinsic>(Call) || Name == "memcpy" || Name == "memmove" || Name == "memset")
        Write = {Call.getArgOperand(0), SizeAt(2)};
    else if (Name == "read" || Name == "pread" || Name == "pread64" || Name == "recv")
        Write = {Call.getArgOperand(1), SizeAt(2)};
    else if (Name == "fread")
        Write = {Call.getArgOperand(0), SizeAt(1) * SizeAt(2)};
    if (!Write.Size || !Write.Destination->getType()->isPointerTy())
        return std::nullopt;
    return Write;
}

bool mayWriteScalar(const CallBase &Call, unsigned Argument) {
    Value *Address = Call.getArgOperand(Argument);
    if (!Address->getType()->isPointerTy() || Call.onlyReadsMemory() ||
        Call.isByValArgument(Argument))
        return false;
    const Function *Callee = Call.getCalledFunction();
    const DISubprogram *Source = Callee ? Callee->getSubprogram() : nullptr;
    if (Source && Source->getType() &&
        Source->getType()->getTypeArray().size() == Call.arg_size() + 1) {
        const DIType *Pointee =
            withoutArrays(pointeeOf(Source->getType()->getTypeArray()[Argument + 1]));
        if (Pointee)
            return !isConst(Pointee) && !asRecord(Pointee);
    }
    // A record and its first field have the same address, so ask how it was formed.
    Address = stripAddressCasts(Address);
    Type *Pointee = nullptr;
    if (auto *Local = dyn_cast<AllocaInst>(Address))
        Pointee = Local->getAllocatedType();
    else if (auto *Global = dyn_cast<GlobalVariable>(Address))
        Pointee = Global->getValueType();
    else if (auto *Element = dyn_cast<GEPOperator>(Address))
        Pointee = Element->getResultElementType();
    while (Pointee && Pointee->isArrayTy())
        Pointee = Pointee->getArrayElementType();
    return Pointee && !Pointee->isStructTy();
}

bool keepsMemoryAlive(const CallBase &Call) {
    return callsNothingThatFrees(Call, CallDepthLimit);
}

} // namespace sp
