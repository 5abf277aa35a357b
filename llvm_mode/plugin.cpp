// plugin.cpp: hooks afl-sp into clang's pipeline, at three points.
//
//   before optimisation  record the source's blocks, and mark each store to a variable
//   between passes       take out the markers that would hinder the optimiser
//   after optimisation   count edges; turn markers and compares into dormant calls
//
// The last comes before the sanitizers' passes and before any LTO.
#include "llvm_mode/comparers.h"
#include "llvm_mode/compares.h"
#include "llvm_mode/dictionary.h"
#include "llvm_mode/edges.h"
#include "llvm_mode/floats.h"
#include "llvm_mode/hazards.h"
#include "llvm_mode/loops.h"
#include "llvm_mode/markers.h"
#include "llvm_mode/probes.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/source_graph.h"
#include "llvm_mode/variables.h"
#include "sp_base/version.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"

namespace sp {
namespace {

/// Bitcode that has been through the plugin may be compiled again.
constexpr const char *InstrumentedMark = "afl-sp.instrumented";

bool isSetTo(const char *Variable, StringRef Value) {
    const char *Setting = getenv(Variable);
    return Setting && Value == Setting;
}

/// What the passes over one module share.
struct Compilation {
    Table Variables;
    SourceMap Source;
    uint64_t ReleasedObjects = 0;
    bool EdgesOnly = isSetTo("AFL_SP_INSTRUMENT", "edges");
};

/// LLVM's function also rewrites the module's other metadata, and drops the null
/// operands that ASan's list of globals relies on.
void keepOnlyLineTables(Module &M) {
    SmallVector<std::pair<NamedMDNode *, SmallVector<MDNode *, 4>>, 4> Others;
    for (NamedMDNode &List : M.named_metadata())
        if (List.getName() != "llvm.dbg.cu") {
            Others.push_back({&List, to_vector<4>(List.operands())});
            List.clearOperands();
        }
    stripNonLineTableDebugInfo(M);
    for (auto &[List, Operands] : Others)
        for (MDNode *Operand : Operands)
            List->addOperand(Operand);
}

/// The source map needs locations until the optimiser is done. It need not carry variables along.
void dropUnwantedVariableRecords(Module &M) {
    if (getenv("AFL_SP_INTERNAL_DEBUG"))
        dropVariableRecords(M);
}

/// The wrapper always asks for full debug information; leave what the user asked for.
void stripUnwantedDebugInfo(Module &M) {
    if (isSetTo("AFL_SP_INTERNAL_DEBUG", "none"))
        StripDebugInfo(M);
    else if (isSetTo("AFL_SP_INTERNAL_DEBUG", "lines"))
        keepOnlyLineTables(M);
}

/// One command may compile for a GPU as well as for its host. The runtime is only on the host.
bool isForDevice(const Module &M) {
    return !Triple(M.getTargetTriple()).isOSLinux();
}

struct MarkPass : PassInfoMixin<MarkPass> {
    std::shared_ptr<Compilation> Shared;
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
        if (M.getNamedMetadata(InstrumentedMark))
            return PreservedAnalyses::all();
        if (isForDevice(M)) {
            dropUnwantedVariableRecords(M);
            stripUnwantedDebugInfo(M);
            return PreservedAnalyses::none();
        }
        selectFunctions(M);
        preservePersistentLoop(M);
        for (Function &F : M)
            if (isSelected(F)) {
                preserveBranches(F);
                gatherComparedStrings(F, Shared->Variables);
            }
        if (!Shared->EdgesOnly) {
            gatherWords(M, Shared->Variables);
            Layout Types(M);
            Places Pointers(M, Types);
            recordSource(M, Accesses(M.getDataLayout(), Types, Pointers), Pointers, Shared->Source);
            markVariables(M, Types, Pointers, Shared->Variables);
        }
        dropUnwantedVariableRecords(M);
        return PreservedAnalyses::none();
    }
};

struct RelievePass : PassInfoMixin<RelievePass> {
    std::shared_ptr<Compilation> Shared;

    PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) const {
        if (Shared->EdgesOnly || isForDevice(*F.getParent()))
            return PreservedAnalyses::all();
        bool Changed = releaseLocalObjects(F, Shared->ReleasedObjects);
        Changed |= relieveLoops(F, Analyses, Shared->Variables);
        return Changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
    }
};

struct InstrumentPass : PassInfoMixin<InstrumentPass> {
    std::shared_ptr<Compilation> Shared;
    static bool isRequired() { return true; }

    PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
        if (M.getNamedMetadata(InstrumentedMark) || isForDevice(M))
            return PreservedAnalyses::all();
        M.getOrInsertNamedMetadata(InstrumentedMark);
        SmallVector<Function *, 0> Selected;
        for (Function &F : M)
            if (isSelected(F) && !F.hasAvailableExternallyLinkage())
                Selected.push_back(&F);

        Unit Output(M);
        for (Function *F : Selected)
            instrument(*F, Output);
        Marker::removeDeclarations(M);
        Output.finish(Shared->Variables, Shared->Source);
        writeDictionaryFile(Shared->Variables, M.getContext());
        stripUnwantedDebugInfo(M);
        return PreservedAnalyses::none();
    }

    void instrument(Function &F, Unit &Output) const {
        dropArithmeticOfMarkers(F);
        HookCalls Calls;
        if (!Shared->EdgesOnly) {
            HookWriter Writer(F, Output, Shared->Source, Calls);
            for (Instruction *I : to_vector<0>(make_pointer_range(instructions(F)))) {
                hookHazards(*I, Writer);
                hookCompare(*I, Shared->Variables, Writer);
            }
        }
        lowerMarkers(F, Shared->Variables, Output, Calls);
        countEdges(F, Shared->Source, Output);
        gateHookCalls(F, Calls, Output);
    }
};

void registerPasses(PassBuilder &Pipeline) {
    auto Shared = std::make_shared<Compilation>();
    Pipeline.registerPipelineStartEPCallback([=](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(MarkPass{{}, Shared});
    });
    Pipeline.registerPeepholeEPCallback([=](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(RelievePass{{}, Shared});
    });
    // LLVM 20 added a parameter.
    Pipeline.registerOptimizerLastEPCallback([=](ModulePassManager &Passes, auto...) {
        Passes.addPass(InstrumentPass{{}, Shared});
    });
}

} // namespace
} // namespace sp

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "afl-sp", AFL_SP_VERSION, sp::registerPasses};
}
