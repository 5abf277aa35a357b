// prober.h: adds a probe to the table and its marker to the code, once it is
// known which variable an instruction writes.
#ifndef LLVM_MODE_PROBER_H
#define LLVM_MODE_PROBER_H

#include "llvm_mode/quiet_builder.h"
#include "llvm_mode/table.h"

namespace sp {

/// Works just after one instruction. New code appears in the order of its making.
class Prober {
  public:
    Prober(Instruction &Write, Table &Out);

    /// `Address` is the pointer that the slot's offsets are from. If `Taken` is
    /// given and false, the store was to another variable.
    void probe(const Slot &S, Value *Address, Value *Stored, sp_site_kind Kind,
               Value *Taken = nullptr);

    /// Loads the variable and probes that.
    void readBack(const Slot &S, Value *Address);

    /// The same for an address such as `&p->field` or `&array[i]`. A callee may
    /// know not to touch it when `p` is null or `i` is out of range.
    void readBackIfValid(const Slot &S, Value *Address);

    /// The value that `V` had when `Target` was last computed, which need not dominate this.
    Value *lastValueOf(Value *V, Value *Target);

    Value *asBytes(Value *Address);
    Value *extractBits(Value *Unit, unsigned Offset, unsigned Width);
    QuietBuilder &builder();

  private:
    bool mayReadBack() const;
    Value *load(const Slot &S, Value *Bytes);
    Value *chosenElement(const Slot &S);
    const DILocation *locationFor(const Label &Name) const;

    Instruction &Write;
    Table &Out;
    std::optional<QuietBuilder> Builder;
};

} // namespace sp

#endif
