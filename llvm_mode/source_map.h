// source_map.h: gathers a unit's source map while it is compiled, and writes it in the format of
// sp_abi/source.h. source_graph.h fills it in before optimisation, and witnesses.h afterwards.
#ifndef LLVM_MODE_SOURCE_MAP_H
#define LLVM_MODE_SOURCE_MAP_H

#include "llvm_mode/packing.h"
#include "sp_abi/source.h"

#include <optional>

namespace sp {

/// Blocks are known by their numbers within the unit.
struct SourceBlock {
    unsigned Routine = 0, Entry = 0;
    SmallVector<sp_source_line, 2> Lines;
    SmallVector<sp_source_successor, 2> Successors;
    SmallVector<sp_source_reference, 1> References;
    SmallVector<sp_source_store, 0> Stores;
    std::optional<sp_source_test> Test;
    /// If it ends in a switch: the block for each case value, and for any other.
    SmallVector<std::pair<APInt, unsigned>, 0> Cases;
    unsigned Default = 0;
};

class SourceMap {
  public:
    /// Returns the number of its entry. The blocks are empty at first.
    unsigned addRoutine(const sp_source_routine &Routine, const DISubprogram *Source);
    sp_source_routine &lastRoutine() { return Routines.back(); }
    SourceBlock &block(unsigned Number) { return Blocks[Number]; }
    std::optional<unsigned> entryOf(const DISubprogram *Source) const;

    /// A debug location is what an instruction keeps through the optimiser, so each must belong to
    /// one block. Returns `Location`, or a variant of it if another block has it already.
    const DILocation *claim(const DILocation *Location, unsigned Block);
    std::optional<unsigned> blockAt(const DILocation *Location) const;

    /// Says that the operands of the instruction at this location decide its block's test.
    void markDecisive(const DILocation *Location);
    /// Ties a compare hook to the test that it decides, if it does.
    void addCompare(uint32_t Place, const DILocation *Location);

    /// After the last routine. Returns the number of its first step.
    unsigned addFunction(const sp_source_function &Function);
    void imply(unsigned From, unsigned To) { Implications.push_back({From, To}); }

    /// Says that a call of this symbol from the block has left a witness.
    void witnessCall(unsigned Block, uint64_t Symbol) { WitnessedCalls.insert({Block, Symbol}); }
    uint64_t symbolAt(unsigned Block) const { return Routines[Blocks[Block].Routine].symbol; }

    bool isEmpty() const { return Routines.empty(); }
    /// Differs between any two units whose source differs. Ask after the last routine.
    uint64_t fingerprint() const { return Fingerprint; }
    void addToFingerprint(uint64_t Identity);

    std::string pack() const;

    TextPool Text;

  private:
    using Spot = std::tuple<const DIScope *, unsigned, unsigned>;
    static Spot spotOf(const DILocation *Location) {
        return {Location->getScope(), Location->getLine(), Location->getColumn()};
    }

    struct Claim {
        unsigned Block = 0;
        bool IsDecisive = false;
        /// For each other block that has this location.
        SmallDenseMap<unsigned, const DILocation *, 1> Variants;
    };

    std::vector<sp_source_routine> Routines;
    std::vector<SourceBlock> Blocks;
    std::vector<sp_source_function> Functions;
    std::vector<sp_source_implication> Implications;
    std::vector<sp_source_compare> Compares;
    DenseMap<Spot, Claim> Claims;
    DenseMap<const DISubprogram *, unsigned> Entries;
    DenseSet<std::pair<unsigned, uint64_t>> WitnessedCalls;
    unsigned Steps = 0;
    uint64_t Fingerprint = 0;
};

} // namespace sp

#endif
