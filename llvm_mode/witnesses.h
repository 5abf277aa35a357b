// witnesses.h: works out which blocks of the source have run if a block of the optimised code has.
#ifndef LLVM_MODE_WITNESSES_H
#define LLVM_MODE_WITNESSES_H

#include "llvm_mode/source_map.h"

#include "llvm/IR/Dominators.h"

namespace sp {

/// Adds the function and its implications to the map, and returns its key; or 0 if there is no
/// map. Critical edges must have been split. `Counted` are the blocks that get the counters.
uint64_t recordWitnesses(Function &F, const DominatorTree &Dominators,
                         ArrayRef<BasicBlock *> Counted, SourceMap &Map);

} // namespace sp

#endif
