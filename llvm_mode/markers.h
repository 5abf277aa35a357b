// markers.h: the calls that stand for probes while the optimiser runs. They
// touch no memory that the program can see, so variables still move into
// registers, but they keep their order and cannot be dropped.
#ifndef LLVM_MODE_MARKERS_H
#define LLVM_MODE_MARKERS_H

#include "llvm_mode/compat.h"

#include <optional>

namespace sp {

class Marker {
  public:
    /// A store of `Stored`. `Object` holds the field, and `Index` chooses among
    /// the probe's variables, or none if it is too large. Either may be null.
    static void createStore(IRBuilderBase &Builder, unsigned Probe, Value *Stored, Value *Object,
                            Value *Index);
    /// The stores of Start + Step, Start + 2 * Step, and so on up to End.
    static void createRun(IRBuilderBase &Builder, unsigned Probe, Value *Start, Value *End,
                          ConstantInt *Step);

    static std::optional<Marker> from(Value &V);
    static SmallVector<Marker, 16> allIn(Function &F);
    static void removeDeclarations(Module &M);

    CallInst &call() const { return *Call; }
    unsigned probe() const { return cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue(); }
    bool isRun() const;

    Value *stored() const { return Call->getArgOperand(1); }
    Value *object() const { return optionalOperand(2); }
    Value *index() const { return optionalOperand(3); }

    Value *start() const { return Call->getArgOperand(1); }
    Value *end() const { return Call->getArgOperand(2); }
    ConstantInt *step() const { return cast<ConstantInt>(Call->getArgOperand(3)); }

  private:
    explicit Marker(CallInst *Call) : Call(Call) {}
    Value *optionalOperand(unsigned Number) const {
        return Number < Call->arg_size() ? Call->getArgOperand(Number) : nullptr;
    }

    CallInst *Call;
};

/// A local struct stays in memory for as long as a marker has its address. Where
/// nothing else needs that, gives the markers a made-up address instead.
/// `Released` counts those of the unit, so that each is different.
bool releaseLocalObjects(Function &F, uint64_t &Released);

} // namespace sp

#endif
