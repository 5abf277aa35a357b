#include "llvm_mode/probes.h"

#include "llvm_mode/floats.h"
#include "llvm_mode/markers.h"
#include "llvm_mode/recursion.h"

namespace sp {
namespace {

Value *asHookValue(QuietBuilder &Builder, Value *V, const Probe &P, const Unit &Output) {
    Type *Wide = Builder.getInt64Ty();
    if (V->getType()->isFloatingPointTy())
        return truncateQuietly(Builder, V);
    if (!V->getType()->isPointerTy())
        return Builder.CreateIntCast(V, Wide, P.IsSigned);
    // Unlike an address, a distance within the program is the same in every process.
    Value *Distance = Builder.CreateSub(Builder.CreatePtrToInt(V, Wide),
                                        Builder.CreatePtrToInt(Output.anchor(), Wide));
    return Builder.CreateSelect(Builder.CreateIsNull(V), Builder.getInt64(0), Distance);
}

CallInst *lowerStore(QuietBuilder &Builder, Marker M, const Probe &P, Value *Site, Unit &Output) {
    if (M.index()) {
        Value *Index = Builder.CreateFreeze(M.index());
        Value *InRange = Builder.CreateICmpULT(Index, Builder.getInt64(P.Variables.size()));
        Site = Builder.CreateAdd(Site, Builder.CreateTrunc(Index, Site->getType()));
        Site = Builder.CreateSelect(InRange, Site, Builder.getInt32(0));
    }
    PointerType *Bytes = bytePointerType(Builder.getContext());
    Value *Object =
        M.object() ? Builder.CreatePointerCast(M.object(), Bytes) : Constant::getNullValue(Bytes);
    return Output.callHook(Builder, Hook::Store,
                           {Site, asHookValue(Builder, M.stored(), P, Output), Object});
}

CallInst *lowerRun(QuietBuilder &Builder, Marker M, const Probe &P, Value *Site, Unit &Output) {
    const APInt &Step = M.step()->getValue();
    Value *Distance = Step.isNegative() ? Builder.CreateSub(M.start(), M.end())
                                        : Builder.CreateSub(M.end(), M.start());
    Value *Count = Builder.CreateUDiv(Distance, Builder.getInt(Step.abs()));
    Value *First = asHookValue(Builder, Builder.CreateAdd(M.start(), M.step()), P, Output);
    return Output.callHook(Builder, Hook::StoreRun,
                           {Site, First, Builder.getInt64(Step.getSExtValue()),
                            Builder.CreateZExt(Count, Builder.getInt64Ty())});
}

} // namespace

void lowerMarkers(Function &F, Table &Probes, Unit &Output, HookCalls &Calls) {
    for (Marker M : Marker::allIn(F)) {
        if (Probes.probe(M.probe()).Part != Role::Store) {
            lowerRecursionMarker(M, Probes, Output, Calls);
        } else if (!isa<UndefValue>(M.stored())) { // As a read-back finds a field never set.
            QuietBuilder Builder(&M.call());
            Value *Site = Builder.getInt32(Probes.firstSiteOf(M.probe()) + 1);
            auto *Lower = M.isRun() ? lowerRun : lowerStore;
            Calls[Lower(Builder, M, Probes.probe(M.probe()), Site, Output)] =
                1U << Probes.gateOf(M.probe());
        }
        M.call().eraseFromParent();
    }
}

} // namespace sp
