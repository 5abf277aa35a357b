// containers.h: the state that a program keeps in objects of the C++ standard
// library. The depth of a parser is often the size of a vector and nothing else.
#ifndef LLVM_MODE_CONTAINERS_H
#define LLVM_MODE_CONTAINERS_H

#include "llvm_mode/quiet_builder.h"

#include <optional>

namespace sp {

/// Whether this calls a method of the standard library that is neither const nor a destructor.
bool mayChangeItsObject(const CallBase &Call);

/// A pair, tuple, array, optional, bitset or atomic: its members are its value.
bool isPlainValue(const DIType *T);

/// How to work out the size of one of libstdc++'s containers from its members.
class Container {
  public:
    /// Fails if the call does not resize, or if the layout is not a known one.
    static std::optional<Container> resizedBy(const CallBase &Call, const DIType *T);

    Value *loadSize(QuietBuilder &Builder, Value *Object) const;
    const DIType *sizeType() const { return SizeType; }

  private:
    enum class Shape { Counted, Contiguous, Chunked };

    Shape Kind = Shape::Counted;
    int64_t Start = 0, Finish = 0; ///< Offsets of the ends; a count is at Finish.
    uint64_t ElementSize = 0;
    const DIType *SizeType = nullptr;
};

} // namespace sp

#endif
