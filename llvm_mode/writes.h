// writes.h: what an instruction of unoptimised IR does to memory, in the
// source's terms.
#ifndef LLVM_MODE_WRITES_H
#define LLVM_MODE_WRITES_H

#include "llvm_mode/compat.h"
#include "sp_abi/table.h"

#include <optional>

namespace sp {

/// Looks through casts, and through the overflow checks of UBSan.
Value *stripConversions(Value *V);
/// An operation that UBSan checks has the opcode of the plain one.
unsigned opcodeOf(const Value *V);

/// The bits of its storage unit that a store replaces, if it keeps the others.
struct BitField {
    unsigned Offset, Width;
    Value *Assigned; ///< Null if that is zero.
};
std::optional<BitField> bitFieldOf(StoreInst &Store);

/// How `Assigned` relates to the variable's last value. `IsVariable` tells
/// whether a load reads that variable.
sp_site_kind kindOfAssignment(Value *Assigned, function_ref<bool(LoadInst &)> IsVariable);
sp_site_kind kindOfUpdate(const AtomicRMWInst &Update);

inline bool isUpdate(sp_site_kind Kind) {
    return Kind == SP_SITE_STEP || Kind == SP_SITE_BITWISE || Kind == SP_SITE_UPDATE;
}

/// Computes what the update has stored; null for the rare operations.
Value *valueAfter(AtomicRMWInst &Update, IRBuilderBase &Builder);

/// The load that a value is, but for conversions and bit-field extraction.
LoadInst *loadBehind(Value *V);

/// The destination and constant size of memcpy, memset, read and their like.
struct BlockWrite {
    Value *Destination;
    uint64_t Size;
};
std::optional<BlockWrite> blockWriteOf(CallBase &Call);

/// Whether the callee takes this argument as a pointer through which it may change a scalar.
bool mayWriteScalar(const CallBase &Call, unsigned Argument);

/// Whether memory that was valid before the call is sure to be so after it.
bool keepsMemoryAlive(const CallBase &Call);

} // namespace sp

#endif
