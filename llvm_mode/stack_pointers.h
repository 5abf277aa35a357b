// stack_pointers.h: pointers that are stepped both up and down through writable
// memory, as the top of a stack or a place on a board is. An address differs from
// run to run, so what is probed is the number of elements from where it started.
#ifndef LLVM_MODE_STACK_POINTERS_H
#define LLVM_MODE_STACK_POINTERS_H

#include "llvm_mode/places.h"
#include "llvm_mode/prober.h"

#include <map>

namespace sp {

class StackPointers {
  public:
    /// Looks through the whole module, so that it must come before any probe.
    StackPointers(Module &M, const Layout &Types, const Places &Pointers);

    /// The stack pointer that is kept at this address, if one is.
    std::optional<Slot> slotAt(Value *Address) const;

    /// Returns false if the store is to no stack pointer.
    bool probe(StoreInst &Store, Prober &After);

  private:
    using Key = std::pair<const DIScope *, std::string>;
    struct Habits {
        bool Rises = false, Falls = false;
        Value *Origin = nullptr; ///< Where its starting point is kept, once that is needed.
    };

    std::optional<Slot> writablePointerAt(Value *Address) const;
    Value *stepOf(StoreInst &Store, const Slot &S) const;
    Value *originOf(StoreInst &Store, const Slot &S);

    const Layout &Types;
    const Places &Pointers;
    std::map<Key, Habits> Stepped;
};

} // namespace sp

#endif
