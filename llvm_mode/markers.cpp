#include "llvm_mode/markers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Support/xxhash.h"

namespace sp {
namespace {

constexpr const char *StoreMarkerName = "__sp_store_marker", *RunMarkerName = "__sp_run_marker";
constexpr unsigned ObjectOperand = 2;

CallInst *createMarkerCall(IRBuilderBase &Builder, const char *Name, ArrayRef<Value *> Operands) {
    Module &M = *Builder.GetInsertBlock()->getModule();
    Function *Callee = M.getFunction(Name);
    if (!Callee) {
        auto *Signature = FunctionType::get(Builder.getVoidTy(), Builder.getInt32Ty(), true);
        Callee = Function::Create(Signature, Function::ExternalLinkage, Name, M);
        Callee->setOnlyAccessesInaccessibleMemory();
        for (Attribute::AttrKind Kind :
             {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoFree, Attribute::NoSync,
              Attribute::NoRecurse})
            Callee->addFnAttr(Kind);
    }
    CallInst *Call = Builder.CreateCall(Callee, Operands);
    // Merging two markers would turn the probe's number into a phi.
    Call->addFnAttr(Attribute::NoMerge);
    Call->addFnAttr(Attribute::get(M.getContext(), "call-inline-cost", "0"));
    return Call;
}

/// The markers' uses of an address within a local, with their offsets in it.
using ObjectUses = SmallVector<std::pair<Use *, int64_t>, 8>;

/// Fails if the address escapes or is indexed at run time: the local stays in memory then.
bool findObjectUses(Value &Address, int64_t Offset, const DataLayout &Data, ObjectUses &Found) {
    for (Use &U : Address.uses()) {
        auto *I = cast<Instruction>(U.getUser());
        if (isa<BitCastInst>(I) || isa<GetElementPtrInst>(I)) {
            APInt Step(Data.getIndexTypeSizeInBits(I->getType()), 0);
            auto *Element = dyn_cast<GetElementPtrInst>(I);
            if ((Element && !Element->accumulateConstantOffset(Data, Step)) ||
                !findObjectUses(*I, Offset + Step.getSExtValue(), Data, Found))
                return false;
        } else if (Marker::from(*I) && U.getOperandNo() == ObjectOperand) {
            Found.emplace_back(&U, Offset);
        } else if (!isa<LoadInst>(I) && !isa<MemIntrinsic>(I) && !I->isLifetimeStartOrEnd() &&
                   !(isa<StoreInst>(I) &&
                     U.getOperandNo() == StoreInst::getPointerOperandIndex())) {
            return false;
        }
    }
    return true;
}

} // namespace

void Marker::createStore(IRBuilderBase &Builder, unsigned Probe, Value *Stored, Value *Object,
                         Value *Index) {
    SmallVector<Value *, 4> Operands{Builder.getInt32(Probe), Stored};
    if (Object || Index)
        Operands.push_back(Object ? Object
                                  : Constant::getNullValue(bytePointerType(Builder.getContext())));
    if (Index)
        Operands.push_back(Index);
    CallInst *Call = createMarkerCall(Builder, StoreMarkerName, Operands);
    for (unsigned I = 0; I < Operands.size(); I++)
        if (Operands[I]->getType()->isPointerTy()) {
            Call->addParamAttr(I, notCaptured(Builder.getContext()));
            Call->addParamAttr(I, Attribute::ReadNone);
        }
}

void Marker::createRun(IRBuilderBase &Builder, unsigned Probe, Value *Start, Value *End,
                       ConstantInt *Step) {
    createMarkerCall(Builder, RunMarkerName, {Builder.getInt32(Probe), Start, End, Step});
}

std::optional<Marker> Marker::from(Value &V) {
    auto *Call = dyn_cast<CallInst>(&V);
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (Callee && Callee->isVarArg() &&
        (Callee->getName() == StoreMarkerName || Callee->getName() == RunMarkerName))
        return Marker(Call);
    return std::nullopt;
}

SmallVector<Marker, 16> Marker::allIn(Function &F) {
    SmallVector<Marker, 16> All;
    for (Instruction &I : instructions(F))
        if (std::optional<Marker> Found = from(I))
            All.push_back(*Found);
    return All;
}

void Marker::removeDeclarations(Module &M) {
    for (const char *Name : {StoreMarkerName, RunMarkerName})
        if (Function *Callee = M.getFunction(Name)) {
            for (User *Call : make_early_inc_range(Callee->users()))
                cast<Instruction>(Call)->eraseFromParent();
            Callee->eraseFromParent();
        }
}

bool Marker::isRun() const {
    return Call->getCalledFunction()->getName() == RunMarkerName;
}

bool releaseLocalObjects(Function &F, uint64_t &Released) {
    const DataLayout &Data = F.getParent()->getDataLayout();
    bool Changed = false;
    for (Instruction &I : F.getEntryBlock()) {
        ObjectUses Uses;
        if (!isa<AllocaInst>(I) || !findObjectUses(I, 0, Data, Uses) || Uses.empty())
            continue;
        // Odd, unlike nearly all real addresses.
        uint64_t Base =
            (xxHash64(F.getParent()->getSourceFileName()) + (++Released << 12)) % (1U << 30) | 1;
        for (auto [U, Offset] : Uses) {
            Constant *Address = ConstantInt::get(Data.getIntPtrType(F.getContext()), Base + Offset);
            U->set(ConstantExpr::getIntToPtr(Address, U->get()->getType()));
        }
        Changed = true;
    }
    return Changed;
}

} // namespace sp
