// evidence.h: states the facts by which variables are ranked: where each is tested,
// where it is given a constant, and whether it is a size.
#ifndef LLVM_MODE_EVIDENCE_H
#define LLVM_MODE_EVIDENCE_H

#include "llvm_mode/accesses.h"
#include "llvm_mode/stack_pointers.h"

namespace sp {

/// Needs unoptimised IR with no markers in it.
void gatherEvidence(ArrayRef<Function *> Functions, const Accesses &Memory, const Places &Pointers,
                    const StackPointers &Stacks, Table &Out);

} // namespace sp

#endif
