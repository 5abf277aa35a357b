// source_graph.h: records a unit's functions in its source map, before the optimiser changes them.
#ifndef LLVM_MODE_SOURCE_GRAPH_H
#define LLVM_MODE_SOURCE_GRAPH_H

#include "llvm_mode/accesses.h"
#include "llvm_mode/source_map.h"

namespace sp {

/// Before any marker is added. It changes no code, but gives discriminators to some locations.
void recordSource(Module &M, const Accesses &Memory, const Places &Pointers, SourceMap &Map);

} // namespace sp

#endif
