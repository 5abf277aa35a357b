// long_arrays.h: arrays that keep a state for each of many handles, too many for each
// element to be a variable. All the elements are one variable, and the element's address
// tells them apart. Most long arrays hold data, and their stores get no probe.
#ifndef LLVM_MODE_LONG_ARRAYS_H
#define LLVM_MODE_LONG_ARRAYS_H

#include "llvm_mode/accesses.h"
#include "llvm_mode/function_loops.h"
#include "llvm_mode/prober.h"

namespace sp {

class LongArrays {
  public:
    /// Looks through all the functions, so that it must come before any probe.
    LongArrays(ArrayRef<Function *> Functions, const Accesses &Memory);

    /// Whether some store in this unit treats the array as state.
    bool holdsState(const Slot &S) const { return Stateful.count(idOfName(S.Names.front())); }

    /// Returns false if the store is not one of a state to an element.
    bool probe(StoreInst &Store, Prober &After) const;

  private:
    void consider(StoreInst &Store, const Slot &S);
    bool readsArray(LoadInst &Load, const Slot &S, unsigned Depth) const;

    const Accesses &Memory;
    DenseMap<const StoreInst *, std::pair<Slot, sp_site_kind>> Candidates;
    std::set<uint64_t> Stateful;
};

} // namespace sp

#endif
