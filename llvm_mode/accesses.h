// accesses.h: which variables a load or a store reaches.
#ifndef LLVM_MODE_ACCESSES_H
#define LLVM_MODE_ACCESSES_H

#include "llvm_mode/places.h"

namespace sp {

class Accesses {
  public:
    Accesses(const DataLayout &Data, const Layout &Types, const Places &Pointers)
        : Data(Data), Types(Types), Pointers(Pointers) {}

    /// The named variables that lie wholly within `Bits` bits, from `BitOffset` past the place.
    SmallVector<Slot, 1> stateAt(const Place &At, int64_t BitOffset, uint64_t Bits) const;

    /// The variable that an access of this type reaches, no more and no less.
    std::optional<Slot> exactSlot(const Place &At, Type *Accessed, int64_t BitOffset,
                                  uint64_t Bits) const;

    /// The same for a whole load or store.
    std::optional<Slot> slotAccessed(Value *Address, Type *Accessed) const;

    /// The variable for all the elements of a long or open array, if the access is to an
    /// integer in one, at an index that is computed.
    std::optional<Slot> anyElement(Value *Address, Type *Accessed) const;

    /// The address of the element itself, if `Address` is a local pointer or reference to one.
    Value *withoutAlias(Value *Address) const;

  private:
    /// An integer in a global that another unit defines. It has no type.
    std::optional<Slot> externSlot(Value *Address, Type *Accessed) const;

    const DataLayout &Data;
    const Layout &Types;
    const Places &Pointers;
};

} // namespace sp

#endif
