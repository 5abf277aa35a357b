// layout.h: finds and names the variables within an object, by offset through
// its debug type. The IR's own types cannot do that: they have no names, and
// with opaque pointers often no trace of the field at all.
#ifndef LLVM_MODE_LAYOUT_H
#define LLVM_MODE_LAYOUT_H

#include "llvm_mode/compat.h"
#include "sp_abi/table.h"

#include "llvm/ADT/StringMap.h"

#include <optional>

namespace sp {

/// Arrays up to this long are followed element by element at any index, and
/// writes that cover up to this many variables are read back.
constexpr unsigned SmallCount = 16;

/// A variable as the source knows it.
struct Label {
    std::string Name; ///< Empty if the source has no name for it.
    sp_variable_kind Kind = SP_VARIABLE_LOCAL;
    /// Its function or record; the file for a static global; null for an extern one.
    const DIScope *Scope = nullptr;
    const DIFile *File = nullptr;
    unsigned Line = 0;

    Label with(const Twine &Prefix, const Twine &Suffix) const {
        Label Longer = *this;
        if (!Name.empty())
            Longer.Name = (Prefix + Name + Suffix).str();
        return Longer;
    }
};

inline bool isLasting(const Label &Name) {
    return Name.Kind == SP_VARIABLE_FIELD || Name.Kind == SP_VARIABLE_GLOBAL;
}

/// A part of an address that is only known at run time: Index * Scale bytes.
struct Term {
    Value *Index;
    int64_t Scale;
};
using Terms = SmallVector<Term, 2>;

/// Where a pointer points: Offset plus Indices bytes into an object.
struct Place {
    const DIType *Type = nullptr; ///< Null if the object is unknown.
    Label Name;
    int64_t Offset = 0;
    Terms Indices;
    /// If not 0, the object is the first in an array of unknown length, and so
    /// many of its elements have names.
    unsigned NamedElements = 0;
    /// If the IR shows it, the size of the innermost record around the pointer
    /// and the pointer's offset in it. It exposes casts and tells union members apart.
    int64_t RecordSize = 0, RecordOffset = 0;
    /// The name of an array that looks like a buffer, and so has none for its first elements.
    Label BufferName;
    /// Asks for one variable, such as `stage[]`, for all the elements of a long or open array.
    bool MergesElements = false;
};

/// A variable near a pointer. Offsets are from that pointer.
struct Slot {
    /// Several, if it is an array element that is chosen at run time: then it is
    /// number FirstElement + Indices / its size.
    SmallVector<Label, 1> Names;
    int64_t FirstElement = 0;
    Terms Indices;
    const DIType *Type = nullptr; ///< Null in a global that another unit defines.
    int64_t BitOffset = 0;
    uint64_t Bits = 0;
    /// Of the record that directly holds a field, when Indices are zero.
    std::optional<int64_t> HolderOffset;
    bool IsSigned = false, InArray = false;
    bool InOpenArray = false;  ///< In one of unknown length.
    bool IsAnyElement = false; ///< It stands for all the elements of its array.
};

inline bool isNamed(const Slot &S) {
    return !S.Names.front().Name.empty();
}

class Layout {
  public:
    explicit Layout(const Module &M);

    using Filter = function_ref<bool(const DIType *)>;

    /// The variables of a wanted type that lie wholly within `Bits` bits, from
    /// `BitOffset` past the place. Empty if there are more than SmallCount.
    SmallVector<Slot, 1> slotsAt(const Place &At, int64_t BitOffset, uint64_t Bits,
                                 Filter Wanted) const;

    /// The outermost variable of a wanted type that begins at the place.
    std::optional<Slot> slotStartingAt(const Place &At, Filter Wanted) const;

    /// The record that an IR type stands for, if it has a name of its own and
    /// there is no doubt.
    const DICompositeType *recordFor(StructType *IRType) const;

    /// The record's own name, or else that of its typedef. It is empty for the
    /// standard library's, whose members are named after the variable that holds them.
    StringRef holderName(const DICompositeType *Record) const;

    /// Integers and floats; and pointers that choose among functions or among the
    /// nodes of a static table, as those of state machines do.
    bool holdsState(const DIType *T) const;

  private:
    const DataLayout &Data;
    DenseMap<const DIType *, StringRef> TypedefNames;
    StringMap<SmallVector<const DICompositeType *, 1>> RecordsByName;
    SmallPtrSet<const DIType *, 8> TableNodes;
};

} // namespace sp

#endif
