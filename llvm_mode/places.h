// places.h: traces a pointer in unoptimised IR back to an object of the source.
#ifndef LLVM_MODE_PLACES_H
#define LLVM_MODE_PLACES_H

#include "llvm_mode/layout.h"

namespace sp {

class Places {
  public:
    Places(Module &M, const Layout &Types);

    Place locate(Value *Pointer) const { return locate(Pointer, 0); }

    /// The pointer or integer variable that is kept at this address, if one is.
    std::optional<Slot> cursorAt(Value *Address) const;

    /// The standard library object that `Method` is called on.
    std::optional<Slot> receiverOf(CallBase &Method) const { return receiverOf(Method, 0); }

    /// The same, but only one of just the size that `Method` is sure to be given. A pointer in a
    /// union, or one that was cast, may lead to another type, which it is not safe to read.
    std::optional<Slot> readableReceiverOf(CallBase &Method) const;

    /// The addresses that a pointer or reference to a scalar was taken from, if
    /// the function shows them all and they are few.
    SmallVector<Value *, 2> targetsOf(Value *Pointer) const;

    /// Whether a local or static pointer moves about in static data, and so is as good as an index.
    bool walksStaticData(Value *Variable) const;

  private:
    Place locate(Value *Pointer, unsigned Depth) const;
    /// If `Bits` is not 0, the object must have that size.
    std::optional<Slot> receiverOf(CallBase &Method, unsigned Depth, uint64_t Bits = 0) const;
    bool addOffset(GEPOperator &Step, Place &At) const;
    void setLoadedRoot(LoadInst &Load, Place &At, unsigned Depth) const;
    bool setReferent(LoadInst &Reference, Place &At, unsigned Depth) const;
    void setReturnedRoot(CallBase &Call, Place &At, unsigned Depth) const;

    const DataLayout &Data;
    const Layout &Types;
    DenseMap<const Value *, const DILocalVariable *> Locals;
    mutable DenseMap<const Value *, bool> Walkers;
};

/// The place of a global that is defined in this unit.
Place placeOfGlobal(const GlobalVariable &Global);

/// Whether a variable belongs to the runtime or to the macros of afl-sp.h, not to the program.
bool isOurOwnName(StringRef Name);

/// Strips casts, and the wrappers that return their argument.
Value *stripAddressCasts(Value *Pointer);

/// The source's name for the function called, if it is in the C++ standard library.
StringRef standardCallee(const CallBase &Call);

} // namespace sp

#endif
