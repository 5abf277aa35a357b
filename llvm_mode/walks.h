// walks.h: the depth of a loop's walk through a list, a tree or a hash chain. The program
// seldom counts it, so the plugin does, and reports the count as the loop is left.
#ifndef LLVM_MODE_WALKS_H
#define LLVM_MODE_WALKS_H

#include "llvm_mode/places.h"
#include "llvm_mode/table.h"

namespace sp {

/// Before optimisation: gives each such loop a variable named like `steps(node)`.
void markWalks(Function &F, const Places &Pointers, Table &Out);

} // namespace sp

#endif
