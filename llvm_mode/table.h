// table.h: gathers a unit's variables, probes and constants while it is
// compiled, and writes those that survive in the format of sp_abi/table.h.
#ifndef LLVM_MODE_TABLE_H
#define LLVM_MODE_TABLE_H

#include "llvm_mode/layout.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <set>
#include <unordered_map>

namespace sp {

/// A probe of a recursion's depth is in two parts; see recursion.h.
enum class Role { Store, Enter, Descend };

/// A store in the source. Inlining may leave many markers for it, or none.
struct Probe {
    /// One, or those among which the marker's index chooses.
    SmallVector<unsigned, 1> Variables;
    sp_site_kind Kind = SP_SITE_OTHER;
    const DILocation *Location = nullptr;
    Role Part = Role::Store;
    bool IsSigned = false;
    /// It may be no more than a name for data passing through a loop.
    bool MayBeBulk = false;
    std::optional<unsigned> FirstSite;
};

/// The id of the variable with this name.
uint64_t idOfName(const Label &Name);

class Table {
  public:
    /// Returns the number of the variable with this, one of the slot's names.
    unsigned addVariable(const Slot &S, const Label &Name);
    uint64_t idOf(unsigned Variable) const { return Variables[Variable].Id; }
    /// Writes the variable even if this unit has no site for it, adding `Flags`.
    void publish(unsigned Variable, uint8_t Flags);

    /// Adds the depth of a walk or a recursion, which the source has no variable for.
    Slot addDepth(Module &M, const Label &Name);

    unsigned addProbe(Probe P);
    const Probe &probe(unsigned Number) const { return Probes[Number]; }
    bool hasProbe(uint64_t Id) const { return ProbedIds.count(Id); }
    /// Gives the probe its sites, one per variable, and returns the first.
    unsigned firstSiteOf(unsigned Number);
    uint8_t gateOf(unsigned Number) const;
    ArrayRef<uint8_t> siteGates() const { return SiteGates; }

    void addConstant(StringRef Bytes);
    const std::set<std::string> &constants() const { return Constants; }

    /// Their order is kept: words that stand together in the source are likely of one kind.
    void addWord(StringRef Word);

    void addFact(uint64_t Subject, sp_fact_kind Kind, uint64_t Detail = 0, uint32_t Count = 1);

    std::string pack() const;

  private:
    struct Variable {
        Label Name;
        const DIType *Type;
        uint64_t Id, ScopeId;
        uint8_t Bits, Flags;
    };
    class Writer;

    std::vector<Variable> Variables;
    std::unordered_map<uint64_t, unsigned> VariablesById;
    SetVector<unsigned> Published;
    std::vector<Probe> Probes;
    std::set<uint64_t> ProbedIds;
    std::vector<unsigned> SitedProbes;
    std::vector<uint8_t> SiteGates;
    std::set<std::string> Constants;
    StringSet<> KnownWords;
    std::string Words;
    std::map<std::tuple<uint64_t, sp_fact_kind, uint64_t>, uint32_t> Facts;
};

} // namespace sp

#endif
