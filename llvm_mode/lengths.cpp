#include "llvm_mode/lengths.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/flow.h"
#include "llvm_mode/prober.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/writes.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace sp {
namespace {

/// A narrower length cannot ask for much memory.
constexpr unsigned NarrowestLength = 32;
/// A longer function does more than decode a number, and has variables of its own.
constexpr unsigned DecoderSizeLimit = 200;

/// Whether the function swaps the bytes of a number, or puts one together from bytes.
bool isDecoder(const Function &F) {
    using namespace PatternMatch;
    if (F.getIntrinsicID() == Intrinsic::bswap || F.getName() == "ntohl")
        return true;
    if (isStandardLibrary(F) || F.getInstructionCount() > DecoderSizeLimit)
        return false;
    return any_of(instructions(F), [](const Instruction &I) {
        const APInt *Shift = nullptr;
        return match(&I, m_BSwap(m_Value())) ||
               (match(&I, m_Shl(m_Value(), m_APInt(Shift))) && Shift->urem(8) == 0);
    });
}

bool isStored(const Value &V) {
    return any_of(V.users(), [](const User *U) {
        return isa<StoreInst>(U) || (isa<CastInst>(U) && isStored(*U));
    });
}

std::optional<Slot> decodedBy(CallInst &Call) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || !Call.getDebugLoc() || Call.isMustTailCall() || isStored(Call) ||
        !isDecoder(*Callee))
        return std::nullopt;
    StringRef Name = Callee->getSubprogram() ? bareName(Callee->getSubprogram()->getName())
                     : Callee->isIntrinsic() ? "bswap"
                                             : Callee->getName();
    const DILocation *At = Call.getDebugLoc();
    Slot S;
    S.Names.push_back({(Name + "()").str(), SP_VARIABLE_LOCAL, enclosingFunction(At->getScope()),
                       At->getFile(), At->getLine()});
    S.Bits = Call.getType()->getIntegerBitWidth();
    S.Type = DIBuilder(*Call.getModule())
                 .createBasicType("uint" + std::to_string(S.Bits) + "_t", S.Bits,
                                  dwarf::DW_ATE_unsigned);
    return S;
}

} // namespace

Lengths::Lengths(ArrayRef<Function *> Functions, const Accesses &Memory) {
    Flow Values;
    for (Function *F : Functions)
        for (Instruction &I : instructions(*F)) {
            if (!I.getType()->isIntegerTy() || I.getType()->getIntegerBitWidth() < NarrowestLength)
                continue;
            std::optional<Slot> S;
            if (auto *Load = dyn_cast<LoadInst>(&I); Load && !isa<AllocaInst>(I.getOperand(0)))
                S = Memory.slotAccessed(Load->getPointerOperand(), I.getType());
            else if (auto *Call = dyn_cast<CallInst>(&I))
                S = decodedBy(*Call);
            bool IsWanted = S && isNamed(*S) && (isa<CallInst>(I) || S->HolderOffset);
            // A value that is stored on its way has a probe there.
            if (IsWanted && !isStored(I) && Values.usesOf(I, Likeness::Same).Sizes)
                Reads.emplace_back(&I, *S);
        }
}

void Lengths::mark(Table &Out) const {
    auto Unprobed = to_vector<8>(make_filter_range(Reads, [&](const auto &Read) {
        return !Out.hasProbe(idOfName(Read.second.Names.front()));
    }));
    for (const auto &[Read, S] : Unprobed) {
        auto *Load = dyn_cast<LoadInst>(Read);
        Prober(*Read, Out)
            .probe(S, Load ? Load->getPointerOperand() : nullptr, Read,
                   Load ? SP_SITE_INDIRECT : SP_SITE_OTHER);
        Out.addFact(idOfName(S.Names.front()), SP_FACT_SIZES);
        Out.publish(Out.addVariable(S, S.Names.front()), SP_VARIABLE_HANDED_ON);
    }
}

} // namespace sp
