// lengths.h: lengths that a program takes from its input and uses as sizes, with no store
// to a variable on the way. They are probed where they are read.
#ifndef LLVM_MODE_LENGTHS_H
#define LLVM_MODE_LENGTHS_H

#include "llvm_mode/accesses.h"
#include "llvm_mode/table.h"

namespace sp {

class Lengths {
  public:
    /// Must come before any probe.
    Lengths(ArrayRef<Function *> Functions, const Accesses &Memory);

    /// Must come after all other probes, as it leaves out the fields that have one.
    void mark(Table &Out) const;

  private:
    /// Loads of a header's fields, and calls that decode a number, as in `malloc(be64(p))`.
    std::vector<std::pair<Instruction *, Slot>> Reads;
};

} // namespace sp

#endif
