#include "llvm_mode/source_map.h"

#include "llvm/Support/xxhash.h"

namespace sp {

unsigned SourceMap::addRoutine(const sp_source_routine &Routine, const DISubprogram *Source) {
    unsigned Entry = Blocks.size();
    Routines.push_back(Routine);
    Blocks.resize(Entry + Routine.block_count);
    for (SourceBlock &Block : drop_begin(Blocks, Entry))
        Block.Routine = Routines.size() - 1, Block.Entry = Entry;
    if (Source)
        Entries.try_emplace(Source, Entry);
    return Entry;
}

std::optional<unsigned> SourceMap::entryOf(const DISubprogram *Source) const {
    auto Found = Entries.find(Source);
    return Found == Entries.end() ? std::nullopt : std::optional(Found->second);
}

const DILocation *SourceMap::claim(const DILocation *Location, unsigned Block) {
    auto [Found, IsNew] = Claims.try_emplace(spotOf(Location));
    Claim &First = Found->second;
    if (IsNew)
        First.Block = Block;
    if (First.Block == Block)
        return Location;
    if (const DILocation *Variant = First.Variants.lookup(Block))
        return Variant;
    // All the code of a macro has one location. DWARF has discriminators to tell such blocks apart.
    const DILocation *Variant = Location->cloneWithDiscriminator(First.Variants.size() + 1);
    First.Variants[Block] = Variant;
    Claims[spotOf(Variant)].Block = Block;
    return Variant;
}

std::optional<unsigned> SourceMap::blockAt(const DILocation *Location) const {
    auto Found = Location ? Claims.find(spotOf(Location)) : Claims.end();
    return Found == Claims.end() ? std::nullopt : std::optional(Found->second.Block);
}

void SourceMap::markDecisive(const DILocation *Location) {
    if (blockAt(Location))
        Claims[spotOf(Location)].IsDecisive = true;
}

void SourceMap::addCompare(uint32_t Place, const DILocation *Location) {
    auto Found = Location ? Claims.find(spotOf(Location)) : Claims.end();
    if (Found != Claims.end() && Found->second.IsDecisive)
        Compares.push_back({Place, Found->second.Block});
}

unsigned SourceMap::addFunction(const sp_source_function &Function) {
    Functions.push_back(Function);
    Steps += Function.steps;
    return Blocks.size() + Steps - Function.steps;
}

void SourceMap::addToFingerprint(uint64_t Identity) {
    std::string Both;
    appendRecords<uint64_t>(Both, {Fingerprint, Identity});
    Fingerprint = xxHash64(Both);
}

std::string SourceMap::pack() const {
    if (isEmpty())
        return "";
    std::vector<sp_source_block> Sizes;
    std::vector<sp_source_line> Lines;
    std::vector<sp_source_successor> Successors;
    std::vector<sp_source_reference> References;
    std::vector<sp_source_store> Stores;
    std::vector<sp_source_test> Tests;
    for (const SourceBlock &Block : Blocks) {
        Sizes.push_back({uint32_t(Block.Lines.size()), uint32_t(Block.Successors.size()),
                         uint32_t(Block.References.size()), uint32_t(Block.Stores.size()),
                         Block.Test.has_value()});
        append_range(Lines, Block.Lines);
        for (sp_source_successor Next : Block.Successors) {
            Next.block -= Block.Entry;
            Successors.push_back(Next);
        }
        for (sp_source_reference Named : Block.References) {
            Named.implies_entry &= !WitnessedCalls.count({Sizes.size() - 1, Named.symbol});
            References.push_back(Named);
        }
        append_range(Stores, Block.Stores);
        if (Block.Test)
            Tests.push_back(*Block.Test);
    }
    std::string Counts, Arrays;
    auto Append = [&](const auto &Array) {
        appendRecords<uint32_t>(Counts, uint32_t(Array.size()));
        Arrays.append(reinterpret_cast<const char *>(Array.data()),
                      Array.size() * sizeof Array.front());
    };
    std::apply([&](const auto &...Array) { (Append(Array), ...); },
               std::tie(Routines, Sizes, Lines, Successors, References, Stores, Tests, Functions,
                        Implications, Compares, Text.bytes()));
    std::string Stream = deflated(Counts + Arrays, Z_BEST_SPEED), Packed;
    appendRecords<sp_source_header>(Packed,
                                    sp_source_header{SP_SOURCE_MAP_MAGIC, uint32_t(Stream.size()),
                                                     uint32_t(Counts.size() + Arrays.size()), 0});
    return Packed + Stream;
}

} // namespace sp
