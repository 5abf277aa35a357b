#include "llvm_mode/layout.h"

#include "llvm_mode/debug_types.h"

#include "llvm/BinaryFormat/Dwarf.h"

namespace sp {
namespace {

using Slots = SmallVector<Slot, 1>;

/// The extent of each dimension; 0 where it is not a constant.
SmallVector<int64_t, 2> extentsOf(const DICompositeType *Array) {
    SmallVector<int64_t, 2> Extents;
    for (const DINode *Element : Array->getElements()) {
        const auto *Range = dyn_cast<DISubrange>(Element);
        const auto *Count = Range ? Range->getCount().dyn_cast<ConstantInt *>() : nullptr;
        Extents.push_back(Count ? std::max<int64_t>(Count->getSExtValue(), 0) : 0);
    }
    return Extents;
}

/// The array that a type is, or that a std::array holds.
const DICompositeType *arrayBehind(const DIType *T) {
    const DICompositeType *Record = asRecord(T);
    if (Record && bareName(Record->getName()) == "array" && isInStandardLibrary(Record))
        for (const DINode *Element : Record->getElements())
            if (const DIDerivedType *Member = asDataMember(Element))
                return asArray(Member->getBaseType());
    return asArray(T);
}

std::string subscripts(ArrayRef<int64_t> Extents, int64_t Element) {
    std::string Text;
    for (size_t I = Extents.size(); I-- > 1;) {
        int64_t Extent = std::max<int64_t>(Extents[I], 1);
        Text.insert(0, "[" + std::to_string(Element % Extent) + "]");
        Element /= Extent;
    }
    return "[" + std::to_string(Element) + "]" + Text;
}

int64_t floorDivide(int64_t Number, int64_t Divisor) {
    return Number / Divisor - (Number % Divisor < 0);
}

/// One walk down a type, gathering the slots in the bit range [Low, High).
class Descent {
  public:
    /// What is known on reaching a part of the object.
    struct Path {
        Label Name;
        int64_t Start; ///< In bits from the pointer.
        Terms Indices; ///< Those that no array has accounted for yet.
        std::optional<int64_t> HolderOffset;
        int64_t NameStart = 0; ///< Where the last part with a name of its own began.
        bool MetRecord = false, InArray = false;
    };

    Descent(const Layout &Types, const Place &At, int64_t Low, int64_t High, Layout::Filter Wanted)
        : Types(Types), At(At), Low(Low), High(High), Wanted(Wanted) {}

    void visit(const DIType *T, uint64_t Bits, const Path &Here, Slots &Found) const {
        if (Wanted(T))
            visitLeaf(T, Bits, Here, Found);
        else if (const DICompositeType *Array = asArray(T))
            visitArray(Array->getBaseType(), extentsOf(Array), Here, Found);
        else if (const DICompositeType *Record = asRecord(T))
            visitRecord(Record, Here, Found);
    }

    void visitArray(const DIType *Element, SmallVector<int64_t, 2> Extents, Path Here,
                    Slots &Found) const {
        bool PassedRecord = false;
        while (const DICompositeType *Inner = Wanted(Element) ? nullptr : arrayBehind(Element)) {
            PassedRecord |= !asArray(Element);
            Extents.append(extentsOf(Inner));
            Element = Inner->getBaseType();
        }
        auto Stride = static_cast<int64_t>(sizeInBits(Element));
        if (Stride < 8)
            return;
        int64_t Count = 1;
        for (int64_t Extent : Extents)
            Count *= Extent;
        int64_t First = floorDivide(Low - Here.Start, Stride);
        int64_t Last = floorDivide(High - 1 - Here.Start, Stride);
        Here.InArray = true;
        // The IR may show a std::array, which is passed over here.
        Here.MetRecord |= PassedRecord;

        auto *Own = partition(Here.Indices, [&](Term T) { return T.Scale % (Stride / 8) != 0; });
        if (Own != Here.Indices.end()) {
            Terms Chosen(Own, Here.Indices.end());
            Here.Indices.erase(Own, Here.Indices.end());
            Here.NameStart = Here.Start += First * Stride;
            if (First != Last)
                return;
            if (Wanted(Element))
                return visitChosenElement(Element, Extents, Count, First, Chosen, Here, Found);
            // Fields are one variable in every element, so which one does not matter.
            Here.Name = Here.Name.with("", "[]");
            Here.HolderOffset.reset();
            return visit(Element, Stride, Here, Found);
        }

        if (!isOpen(Element, Count)) {
            First = std::max<int64_t>(First, 0);
            Last = std::min(Last, Count - 1);
        }
        // A wide write to bytes moves data, whatever the bytes are called.
        if (Last - First >= SmallCount ||
            (Last > First && isByte(Element) && Count != Last - First + 1))
            return;
        for (int64_t Index = First; Index <= Last; Index++) {
            Path Inner = Here;
            Inner.Name = Index < 0 ? Label() : Here.Name.with("", subscripts(Extents, Index));
            Inner.NameStart = Inner.Start = Here.Start + Index * Stride;
            visit(Element, Stride, Inner, Found);
        }
    }

  private:
    bool isOpen(const DIType *Element, int64_t Count) const {
        return Count == 0 || (At.NamedElements && Element == withoutArrays(At.Type));
    }

    void visitLeaf(const DIType *T, uint64_t Bits, const Path &Here, Slots &Found) const {
        if (Here.Start < Low || Here.Start + static_cast<int64_t>(Bits) > High ||
            !Here.Indices.empty() || (At.RecordSize && !Here.MetRecord))
            return;
        Slot Leaf;
        int64_t Unnamed = (Here.Start - Here.NameStart) / 8;
        Leaf.Names.push_back(Unnamed ? Here.Name.with("", "+" + Twine(Unnamed)) : Here.Name);
        Leaf.Type = T;
        Leaf.BitOffset = Here.Start;
        Leaf.Bits = Bits;
        Leaf.HolderOffset = Here.HolderOffset;
        Leaf.IsSigned = !isInteger(T) || isSigned(T);
        Leaf.InArray = Here.InArray;
        Leaf.InOpenArray = Here.InArray && At.NamedElements && !Here.HolderOffset;
        Found.push_back(std::move(Leaf));
    }

    void visitChosenElement(const DIType *Element, ArrayRef<int64_t> Extents, int64_t Count,
                            int64_t First, const Terms &Chosen, const Path &Here,
                            Slots &Found) const {
        size_t Before = Found.size();
        visitLeaf(Element, sizeInBits(Element), Here, Found);
        if (Found.size() == Before)
            return;
        Slot &Leaf = Found.back();
        if (At.MergesElements && (Count > SmallCount || isOpen(Element, Count) || Count == 1)) {
            Leaf.Names.front() = Here.Name.with("", "[]");
            Leaf.IsAnyElement = true;
            return;
        }
        // An element of a long array has no name, but its type may lead on to one.
        Leaf.Names.front() = Label();
        if (Count < 2 || Count > SmallCount)
            return;
        Leaf.Names.clear();
        for (int64_t Index = 0; Index < Count; Index++)
            Leaf.Names.push_back(Here.Name.with("", subscripts(Extents, Index)));
        Leaf.FirstElement = First;
        Leaf.Indices = Chosen;
    }

    void visitRecord(const DICompositeType *Record, Path Here, Slots &Found) const {
        // The fields of a va_list are the compiler's, and no state of the program.
        if (startsWith(Record->getName(), "__va_list"))
            return;
        // The IR's type for a base class leaves out the padding at its end.
        int64_t Padding = static_cast<int64_t>(Record->getSizeInBits() / 8) - At.RecordSize;
        Here.MetRecord |= Here.Start == -At.RecordOffset * 8 && Padding >= 0 && Padding < 8;
        if (StringRef Name = Types.holderName(Record); !Name.empty()) {
            Here.Name = {Name.str(), SP_VARIABLE_FIELD, Record, Record->getFile(),
                         Record->getLine()};
            Here.HolderOffset = Here.Start / 8;
            Here.NameStart = Here.Start;
            Here.InArray = false;
        }
        Slots Best;
        for (const DINode *Element : Record->getElements()) {
            const DIDerivedType *Member = asDataMember(Element);
            if (Member && Record->getTag() == dwarf::DW_TAG_union_type) {
                Slots View;
                visitMember(Record, Member, Here, View);
                if (fit(View) > fit(Best))
                    Best = std::move(View);
            } else if (Member && Found.size() <= SmallCount) {
                visitMember(Record, Member, Here, Found);
            }
        }
        Found.append(Best);
    }

    /// Of a union's members, the one written is taken to be that which covers
    /// the most bits with the fewest variables.
    static std::pair<uint64_t, int64_t> fit(const Slots &View) {
        uint64_t Bits = 0;
        for (const Slot &S : View)
            Bits += S.Bits;
        return {Bits, -static_cast<int64_t>(View.size())};
    }

    void visitMember(const DICompositeType *Record, const DIDerivedType *Member, const Path &Outer,
                     Slots &Found) const {
        const DIType *T = Member->getBaseType();
        int64_t Start = Outer.Start + static_cast<int64_t>(Member->getOffsetInBits());
        uint64_t Bits = Member->isBitField() ? Member->getSizeInBits() : sizeInBits(T);
        bool IsFlexible = Bits == 0 && asArray(T);
        if (Start >= High || (Start + static_cast<int64_t>(Bits) <= Low && !IsFlexible))
            return;

        Path Here = Outer;
        Here.Start = Start;
        StringRef Name = Member->getName();
        bool IsInternal = startsWith(Name, "_") && isInStandardLibrary(Record);
        if (isClosure(Record)) {
            // A capture goes by the name of what was captured, and so is the same variable.
            Here.Name = {Name.str(), SP_VARIABLE_LOCAL, enclosingFunction(Record),
                         Member->getFile(), Member->getLine()};
            Here.HolderOffset.reset();
            Here.NameStart = Start;
        } else if (!Name.empty() && !IsInternal) {
            Here.Name = Outer.Name.with("", "." + Name);
            Here.NameStart = Start;
            if (!isInStandardLibrary(Record)) {
                Here.Name.File = Member->getFile();
                Here.Name.Line = Member->getLine();
            }
        }
        visit(T, Bits, Here, Found);
    }

    const Layout &Types;
    const Place &At;
    int64_t Low, High;
    Layout::Filter Wanted;
};

bool linksToItsOwnKind(const DICompositeType *Record) {
    return any_of(Record->getElements(), [&](const DINode *Element) {
        const DIDerivedType *Member = asDataMember(Element);
        return Member && asRecord(pointeeOf(withoutArrays(Member->getBaseType()))) == Record;
    });
}

} // namespace

Layout::Layout(const Module &M) : Data(M.getDataLayout()) {
    DebugInfoFinder Finder;
    Finder.processModule(M);
    for (const DIType *T : Finder.types())
        if (T->getTag() == dwarf::DW_TAG_typedef)
            if (const DIType *Named = cast<DIDerivedType>(T)->getBaseType())
                TypedefNames.try_emplace(Named, T->getName());
    for (const DIType *T : Finder.types())
        if (const DICompositeType *Record = asRecord(T); Record == T && !T->isForwardDecl())
            RecordsByName[holderName(Record)].push_back(Record);
    for (const DIGlobalVariableExpression *Global : Finder.global_variables()) {
        const DIType *T = Global->getVariable()->getType();
        const DICompositeType *Node = asRecord(withoutArrays(T));
        if (Node && (isConst(T) || isConst(withoutArrays(T)) || linksToItsOwnKind(Node)))
            TableNodes.insert(Node);
    }
}

SmallVector<Slot, 1> Layout::slotsAt(const Place &At, int64_t BitOffset, uint64_t Bits,
                                     Filter Wanted) const {
    Slots Found;
    Descent Walk(*this, At, BitOffset, BitOffset + static_cast<int64_t>(Bits), Wanted);
    Descent::Path Root{At.Name, -At.Offset * 8, At.Indices, std::nullopt, -At.Offset * 8};
    if (At.NamedElements)
        Walk.visitArray(At.Type, {At.NamedElements}, Root, Found);
    else
        Walk.visit(At.Type, sizeInBits(At.Type), Root, Found);
    if (Found.size() > SmallCount)
        Found.clear();
    return Found;
}

std::optional<Slot> Layout::slotStartingAt(const Place &At, Filter Wanted) const {
    // A slot must fit the range, and only a first descent can tell its size.
    uint64_t Bits = 0;
    slotsAt(At, 0, 8, [&](const DIType *T) {
        Bits = !Bits && Wanted(T) ? sizeInBits(T) : Bits;
        return Bits != 0;
    });
    Slots Found = Bits ? slotsAt(At, 0, Bits, Wanted) : Slots();
    if (Found.size() != 1 || Found.front().BitOffset != 0)
        return std::nullopt;
    return Found.front();
}

const DICompositeType *Layout::recordFor(StructType *IRType) const {
    if (!IRType->hasName())
        return nullptr;
    // As in "class.space::name.base.12".
    StringRef Name = IRType->getName().split('.').second;
    if (startsWith(Name, "std::"))
        return nullptr;
    Name = Name.substr(Name.rfind(':') + 1).split('.').first;
    auto Namesakes = RecordsByName.find(bareName(Name));
    if (Name.empty() || Namesakes == RecordsByName.end())
        return nullptr;
    const DICompositeType *Match = nullptr;
    for (const DICompositeType *Record : Namesakes->second) {
        if (Record->getSizeInBits() != Data.getTypeAllocSizeInBits(IRType))
            continue;
        if (Match)
            return nullptr;
        Match = Record;
    }
    return Match;
}

StringRef Layout::holderName(const DICompositeType *Record) const {
    if (isInStandardLibrary(Record) || isClosure(Record))
        return "";
    return bareName(Record->getName().empty() ? TypedefNames.lookup(Record) : Record->getName());
}

bool Layout::holdsState(const DIType *T) const {
    if (isInteger(T) || isFloating(T))
        return true;
    const DIType *Pointee = isReference(T) ? nullptr : plainType(pointeeOf(T));
    return Pointee && (isa<DISubroutineType>(Pointee) || TableNodes.count(Pointee));
}

} // namespace sp
