// phrases.h: puts the tests and stores of unoptimised code into the source map, in the words of
// the source, so that a report can say what stands in the way.
#ifndef LLVM_MODE_PHRASES_H
#define LLVM_MODE_PHRASES_H

#include "llvm_mode/accesses.h"
#include "llvm_mode/source_map.h"

namespace sp {

class Phrases {
  public:
    Phrases(const Accesses &Memory, const Places &Pointers, SourceMap &Map)
        : Memory(Memory), Pointers(Pointers), Map(Map) {}

    /// Gives the block its test and its successors, from a conditional branch or a switch.
    void addTest(Instruction &Terminator, function_ref<unsigned(BasicBlock *)> NumberOf,
                 SourceBlock &Block) const;

    /// Adds the store to the block, if it is to a field or a global.
    void addStore(StoreInst &Store, SourceBlock &Block) const;

    /// Adds a store for each argument that is a constant or is passed on.
    static void addArguments(CallBase &Call, SourceBlock &Block);

  private:
    struct Operand;
    Operand describe(Value *V, unsigned Depth = 0) const;
    Operand describeLoad(LoadInst &Load, unsigned Depth) const;
    Operand describeCall(CallBase &Call, unsigned Depth) const;
    Operand describeArithmetic(BinaryOperator &Step, unsigned Depth) const;
    std::optional<Slot> variableAt(Value *Address, Type *Accessed) const;
    std::optional<Slot> bitFieldRead(Value *V) const;
    Operand addBranch(BranchInst &Branch, function_ref<unsigned(BasicBlock *)> NumberOf,
                      SourceBlock &Block) const;
    Operand addSwitch(SwitchInst &Switch, function_ref<unsigned(BasicBlock *)> NumberOf,
                      SourceBlock &Block) const;

    const Accesses &Memory;
    const Places &Pointers;
    SourceMap &Map;
};

/// What references call a function or a table. That of a static one differs from unit to unit.
uint64_t symbolOf(const GlobalValue &Global);

/// As the source has it, with no parameters.
std::string sourceNameOf(const GlobalValue &Global);

} // namespace sp

#endif
