#include "llvm_mode/table.h"

#include "llvm_mode/packing.h"
#include "sp_abi/unit.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

namespace sp {
namespace {

constexpr size_t ShortestConstant = 2, LongestConstant = 128;

/// Without the folder, so that ids are the same in another checkout.
std::string fileKey(const DIFile *File) {
    return File ? sys::path::filename(File->getFilename()).str() : "";
}

std::string scopeKey(const DIScope *Scope) {
    return Scope ? fileKey(Scope->getFile()) + ":" + qualifiedName(Scope) : "";
}

} // namespace

class Table::Writer {
  public:
    void addVariable(const Variable &V) {
        sp_table_variable Record{};
        Record.id = V.Id;
        Record.scope_id = V.ScopeId;
        Record.name = Text.add(V.Name.Name);
        Record.type = Text.add(V.Type ? typeName(V.Type) : "");
        Record.file = Text.addPath(V.Name.File);
        Record.function = function(dyn_cast_or_null<DISubprogram>(V.Name.Scope)).second;
        Record.line = V.Name.Line;
        Record.kind = V.Name.Kind;
        Record.bits = V.Bits;
        Record.flags = V.Flags;
        if (const DICompositeType *Enum = asEnum(V.Type)) {
            Record.first_enumerator = enumerators(Enum);
            Record.enumerator_count = Enum->getElements().size();
        }
        Variables.push_back(Record);
    }

    void addSite(const Probe &P, uint32_t Variable) {
        auto [Id, Name] = function(enclosingFunction(P.Location->getScope()));
        Sites.push_back({Id, Variable, Text.addPath(P.Location->getFile()), Name,
                         P.Location->getLine(), P.Kind, 0});
    }

    void addConstant(StringRef Bytes) {
        Constants.push_back({Text.add(Bytes), uint32_t(Bytes.size())});
    }

    void addFact(const sp_table_fact &Fact) { Facts.push_back(Fact); }

    std::string body(StringRef Words) {
        sp_table_text WordList = Text.add(Words);
        std::string Body;
        appendRecords<sp_table_counts>(
            Body, sp_table_counts{uint32_t(Variables.size()), uint32_t(Enumerators.size()),
                                  uint32_t(Sites.size()), uint32_t(Constants.size()),
                                  uint32_t(Text.bytes().size()), uint32_t(Facts.size()), WordList});
        appendRecords<sp_table_variable>(Body, Variables);
        appendRecords<sp_table_enumerator>(Body, Enumerators);
        appendRecords<sp_table_site>(Body, Sites);
        appendRecords<sp_table_constant>(Body, Constants);
        appendRecords<sp_table_fact>(Body, Facts);
        return Body + Text.bytes();
    }

  private:
    std::pair<uint64_t, sp_table_text> function(const DISubprogram *Source) {
        auto [Entry, IsNew] = Functions.try_emplace(Source);
        if (IsNew && Source)
            Entry->second = {xxHash64(scopeKey(Source)), Text.add(qualifiedName(Source))};
        return Entry->second;
    }

    uint32_t enumerators(const DICompositeType *Enum) {
        auto [Entry, IsNew] = FirstEnumerators.try_emplace(Enum, Enumerators.size());
        if (!IsNew)
            return Entry->second;
        for (const DINode *Element : Enum->getElements()) {
            const auto *E = cast<DIEnumerator>(Element);
            APInt Value =
                isSigned(Enum) ? E->getValue().sextOrTrunc(64) : E->getValue().zextOrTrunc(64);
            Enumerators.push_back({Value.getSExtValue(), Text.add(E->getName()), 0});
        }
        return Entry->second;
    }

    std::vector<sp_table_variable> Variables;
    std::vector<sp_table_enumerator> Enumerators;
    std::vector<sp_table_site> Sites;
    std::vector<sp_table_constant> Constants;
    std::vector<sp_table_fact> Facts;
    TextPool Text;
    DenseMap<const DISubprogram *, std::pair<uint64_t, sp_table_text>> Functions;
    DenseMap<const DIType *, uint32_t> FirstEnumerators;
};

uint64_t idOfName(const Label &Name) {
    return xxHash64(scopeKey(Name.Scope) + "\n" + Name.Name);
}

unsigned Table::addVariable(const Slot &S, const Label &Name) {
    uint64_t Id = idOfName(Name);
    auto [Entry, IsNew] = VariablesById.try_emplace(Id, Variables.size());
    if (!IsNew)
        return Entry->second;
    std::string Scope = scopeKey(Name.Scope);
    if (!Name.Scope)
        Scope = fileKey(Name.File) + ":"; // As for the static globals of that file.
    else if (isa<DIType>(Name.Scope) && Name.Scope->getName().empty())
        Scope += StringRef(Name.Name).ltrim('*').split('.').first; // The record's typedef.
    uint8_t Flags = (S.IsSigned ? SP_VARIABLE_SIGNED : 0) |
                    (isBool(S.Type) ? SP_VARIABLE_BOOL : 0) | (S.Type ? 0 : SP_VARIABLE_UNDECLARED);
    uint8_t Bits = isFloating(S.Type) ? 64 : std::min<uint64_t>(S.Bits, 64);
    Variables.push_back({Name, S.Type, Id, xxHash64(Scope), Bits, Flags});
    return Entry->second;
}

void Table::publish(unsigned Variable, uint8_t Flags) {
    Variables[Variable].Flags |= Flags;
    Published.insert(Variable);
}

Slot Table::addDepth(Module &M, const Label &Name) {
    Slot S;
    S.Names.push_back(Name);
    S.Bits = 32;
    S.Type = DIBuilder(M).createBasicType("unsigned int", S.Bits, dwarf::DW_ATE_unsigned);
    publish(addVariable(S, Name), SP_VARIABLE_DEPTH | SP_VARIABLE_DECIDES);
    return S;
}

unsigned Table::addProbe(Probe P) {
    for (unsigned Variable : P.Variables)
        ProbedIds.insert(idOf(Variable));
    Probes.push_back(std::move(P));
    return Probes.size() - 1;
}

unsigned Table::firstSiteOf(unsigned Number) {
    Probe &P = Probes[Number];
    if (!P.FirstSite) {
        P.FirstSite = SiteGates.size();
        SiteGates.insert(SiteGates.end(), P.Variables.size(), gateOf(Number));
        SitedProbes.push_back(Number);
    }
    return *P.FirstSite;
}

uint8_t Table::gateOf(unsigned Number) const {
    return Probes[Number].Variables.front() % SP_VARIABLE_GATES;
}

void Table::addConstant(StringRef Bytes) {
    if (Bytes.size() >= ShortestConstant && Bytes.size() <= LongestConstant)
        Constants.insert(Bytes.str());
}

void Table::addWord(StringRef Word) {
    if (KnownWords.insert(Word).second)
        Words += (Word + " ").str();
}

void Table::addFact(uint64_t Subject, sp_fact_kind Kind, uint64_t Detail, uint32_t Count) {
    Facts.try_emplace({Subject, Kind, Detail}, Count);
}

std::string Table::pack() const {
    Writer Out;
    DenseMap<unsigned, uint32_t> Written;
    auto Write = [&](unsigned Variable) {
        auto [Entry, IsNew] = Written.try_emplace(Variable, Written.size());
        if (IsNew)
            Out.addVariable(Variables[Variable]);
        return Entry->second;
    };
    for (unsigned Number : SitedProbes)
        for (unsigned Variable : Probes[Number].Variables)
            Out.addSite(Probes[Number], Write(Variable));
    for (unsigned Variable : Published)
        Write(Variable);
    for (const std::string &Bytes : Constants)
        Out.addConstant(Bytes);
    for (const auto &[Key, Count] : Facts) {
        auto [Subject, Kind, Detail] = Key;
        Out.addFact({Subject, Detail, Kind, Count});
    }
    std::string Body = Out.body(Words), Header;
    appendRecords<sp_table_header>(
        Header, sp_table_header{SP_TABLE_MAGIC, SP_TABLE_VERSION, uint32_t(Body.size())});
    return Header + deflated(Body, Z_DEFAULT_COMPRESSION);
}

} // namespace sp
