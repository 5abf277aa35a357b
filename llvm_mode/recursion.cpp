#include "llvm_mode/recursion.h"

#include "llvm_mode/debug_types.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

SmallVector<CallBase *, 2> callsInto(Function &Caller, ArrayRef<Function *> Cycle) {
    SmallVector<CallBase *, 2> Calls;
    for (Instruction &I : instructions(Caller))
        if (auto *Call = dyn_cast<CallBase>(&I);
            Call && is_contained(Cycle, Call->getCalledFunction()))
            Calls.push_back(Call);
    return Calls;
}

void markCycle(ArrayRef<Function *> Cycle, Table &Out) {
    // The first by name, so that the variable's id does not depend on the order of the source.
    const Function *First =
        *std::min_element(Cycle.begin(), Cycle.end(),
                          [](Function *A, Function *B) { return A->getName() < B->getName(); });
    const DISubprogram *Named = enclosingFunction(First->getSubprogram());
    Label Name{("depth(" + bareName(Named->getName()) + ")").str(), SP_VARIABLE_LOCAL, Named,
               Named->getFile(), Named->getLine()};
    Probe P;
    P.Variables.push_back(Out.addVariable(Out.addDepth(*Cycle.front()->getParent(), Name), Name));
    for (Function *F : Cycle) {
        DISubprogram *Source = F->getSubprogram();
        P.Location = DILocation::get(F->getContext(), Source->getLine(), 0, Source);
        QuietBuilder B(&*F->getEntryBlock().begin());
        Value *OwnDepth = B.CreateAlloca(B.getInt32Ty());
        B.SetInsertPoint(
            &*find_if(F->getEntryBlock(), [](Instruction &I) { return !isa<AllocaInst>(I); }));
        P.Part = Role::Enter;
        Marker::createStore(B, Out.addProbe(P), OwnDepth, nullptr, nullptr);
        P.Part = Role::Descend;
        for (CallBase *Call : callsInto(*F, Cycle)) {
            B.SetInsertPoint(Call);
            Marker::createStore(B, Out.addProbe(P), OwnDepth, nullptr, nullptr);
        }
    }
}

/// Units share the word, as the linker may take an inline caller and its callee from different
/// ones.
GlobalVariable *nextDepthOf(Module &M, uint64_t Variable) {
    std::string Name = "__sp_depth_" + utohexstr(Variable);
    if (GlobalVariable *Known = M.getNamedGlobal(Name))
        return Known;
    Type *Word = Type::getInt32Ty(M.getContext());
    auto *Next = new GlobalVariable(M, Word, false, GlobalValue::LinkOnceODRLinkage,
                                    Constant::getNullValue(Word), Name);
    Next->setThreadLocal(true);
    Next->setVisibility(GlobalValue::HiddenVisibility);
    Next->setComdat(M.getOrInsertComdat(Name));
    return Next;
}

} // namespace

void markRecursions(Module &M, ArrayRef<Function *> Functions, Table &Out) {
    SmallPtrSet<Function *, 32> Probed(Functions.begin(), Functions.end());
    CallGraph Graph(M);
    // A search from the outside alone would miss functions that nothing else calls.
    for (Function *F : Functions)
        Graph.getExternalCallingNode()->addCalledFunction(nullptr, Graph[F]);
    for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group) {
        SmallVector<Function *, 4> Cycle;
        for (CallGraphNode *Node : *Group)
            if (Probed.count(Node->getFunction()))
                Cycle.push_back(Node->getFunction());
        if (any_of(Cycle, [&](Function *F) { return !callsInto(*F, Cycle).empty(); }))
            markCycle(Cycle, Out);
    }
}

void lowerRecursionMarker(Marker M, Table &Probes, Unit &Output, HookCalls &Calls) {
    const Probe &P = Probes.probe(M.probe());
    uint32_t Gate = 1U << Probes.gateOf(M.probe());
    Instruction *Before = M.call().getPrevNode();
    QuietBuilder B(&M.call());
    Type *Word = B.getInt32Ty();
    Value *Next = nextDepthOf(*M.call().getModule(), Probes.idOf(P.Variables.front()));
    Value *Own = B.CreatePointerCast(M.stored(), Next->getType());
    if (P.Part == Role::Enter) {
        Value *Depth = B.CreateLoad(Word, Next);
        B.CreateStore(Depth, Own);
        B.CreateStore(B.getInt32(0), Next);
        Output.callHook(B, Hook::Store,
                        {B.getInt32(Probes.firstSiteOf(M.probe()) + 1),
                         B.CreateZExt(Depth, B.getInt64Ty()),
                         Constant::getNullValue(bytePointerType(B.getContext()))});
    } else {
        // The cold block also runs for the gates of other probes, when no depth has been kept.
        Value *Deeper = B.CreateAdd(B.CreateLoad(Word, Own), B.getInt32(1));
        B.CreateStore(B.CreateSelect(Output.testGates(B, Gate), Deeper, B.getInt32(0)), Next);
    }
    for (Instruction *I = M.call().getPrevNode(); I != Before; I = I->getPrevNode())
        Calls[I] = Gate;
}

} // namespace sp
