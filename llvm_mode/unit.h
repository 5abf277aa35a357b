// unit.h: emits what sp_abi/unit.h describes, and the unit's thunks. A thunk
// stands between instrumented code and a hook, and saves the registers that the
// hook may change, so that a dormant call costs its function no spills.
#ifndef LLVM_MODE_UNIT_H
#define LLVM_MODE_UNIT_H

#include "llvm_mode/quiet_builder.h"
#include "llvm_mode/source_map.h"
#include "llvm_mode/table.h"
#include "sp_abi/condition.h"
#include "sp_abi/unit.h"

#include <array>

namespace sp {

/// In the order of struct sp_hooks.
enum class Hook {
    Store,
    StoreRun,
    Compare,
    CompareCases,
    CompareBytes,
    CompareWide,
    CompareThrough,
    Check,
    CheckBytes,
    Hazard,
    Copy,
    Count
};

/// The gates that wake a hook, unless it is one for stores.
uint32_t gatesOf(Hook Which);

class Unit {
  public:
    explicit Unit(Module &M);

    /// Returns the address of the pointer to the function's `Count` counters. `Key` is what the
    /// source map calls it, or 0.
    Constant *addEdgeBlock(Function &F, uint64_t Count, uint64_t Key,
                           ArrayRef<sp_condition> Conditions);

    /// Takes the hook's arguments, but in place of a site's word its number plus
    /// 1, or 0 for no site. The call does nothing while the hook is dormant.
    CallInst *callHook(QuietBuilder &Builder, Hook Which, ArrayRef<Value *> Arguments);

    /// What the check that was called last returned; false if it is dormant.
    Instruction *loadAnswer(QuietBuilder &Builder) const;

    /// Whether any of these gates is open.
    Value *testGates(QuietBuilder &Builder, uint32_t Gates) const;

    /// Returns a byte pointer to read-only data.
    Constant *addConstant(Constant *Content, const Twine &Name);

    /// An address that is a fixed distance from the rest of the executable or library.
    Constant *anchor() const { return Record; }

    /// Call once, after all functions are instrumented.
    void finish(const Table &Variables, const SourceMap &Source);

  private:
    void defineThunk(Hook Which, GlobalVariable *Words);
    void registerAtStart();
    Function *createFunction(FunctionType *Signature, const Twine &Name);
    GlobalVariable *createGlobal(Constant *Content, bool IsConstant, const Twine &Name);

    Module &M;
    PointerType *Pointer;
    GlobalVariable *Record, *Scratch, *Answer = nullptr;
    uint64_t MostCounters = 0;
    SmallVector<GlobalValue *, 0> EdgeBlocks;
    std::array<Function *, size_t(Hook::Count)> Thunks{};
};

} // namespace sp

#endif
