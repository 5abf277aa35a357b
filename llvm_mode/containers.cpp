#include "llvm_mode/containers.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/selection.h"

#include "llvm/BinaryFormat/Dwarf.h"

namespace sp {
namespace {

struct FoundMember {
    int64_t Offset;
    const DIType *Type;
};

/// Searches a record and the records within it.
std::optional<FoundMember> findMember(const DIType *T, StringRef Name) {
    const DICompositeType *Record = asRecord(T);
    if (!Record)
        return std::nullopt;
    for (const DINode *Element : Record->getElements()) {
        const DIDerivedType *Member = asDataMember(Element);
        if (!Member)
            continue;
        auto Offset = static_cast<int64_t>(Member->getOffsetInBits() / 8);
        if (Member->getName() == Name)
            return FoundMember{Offset, Member->getBaseType()};
        if (std::optional<FoundMember> Inner = findMember(Member->getBaseType(), Name))
            return FoundMember{Offset + Inner->Offset, Inner->Type};
    }
    return std::nullopt;
}

bool isOneOf(const DIType *T, std::initializer_list<StringRef> Names) {
    return is_contained(Names, bareName(plainType(T)->getName()));
}

/// By the mangled name, since strings' methods are compiled into the library and
/// have no debug information here.
bool resizes(StringRef Symbol) {
    static constexpr const char *Methods[] = {
        "4push",    "3pop",           "9push_back",      "8pop_back", "10push_front", "9pop_front",
        "7emplace", "12emplace_back", "13emplace_front", "6insert",   "5erase",       "5clear",
        "6resize",  "6append",        "6assign",         "EpL"};
    return any_of(Methods, [&](const char *Method) { return Symbol.contains(Method); });
}

} // namespace

bool mayChangeItsObject(const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || !isStandardLibrary(*Callee) || startsWith(Callee->getName(), "_ZNK"))
        return false;
    const DISubprogram *Source = Callee->getSubprogram();
    StringRef Name = Source ? bareName(Source->getName()) : "";
    // The store that follows an accessor has a probe of its own.
    bool IsAccessor = Name == "get" || Name == "at" || Name == "begin" || Name == "end" ||
                      Name == "operator*" ||
                      (Name == "operator[]" && bareName(Source->getScope()->getName()) == "array");
    return !IsAccessor && !startsWith(Name, "~");
}

bool isPlainValue(const DIType *T) {
    return isOneOf(T, {"pair", "tuple", "array", "optional", "variant", "bitset", "atomic"});
}

std::optional<Container> Container::resizedBy(const CallBase &Call, const DIType *T) {
    const Function &Callee = *Call.getCalledFunction();
    if (!resizes(Callee.getName()) ||
        !isOneOf(T, {"vector", "deque", "stack", "queue", "priority_queue", "list", "basic_string",
                     "set", "map", "multiset", "multimap", "unordered_set", "unordered_map"}))
        return std::nullopt;
    LLVMContext &Context = Call.getContext();
    Container Found;
    Found.SizeType = DIBasicType::get(Context, dwarf::DW_TAG_base_type, "size_t",
                                      Callee.getParent()->getDataLayout().getPointerSizeInBits(), 0,
                                      dwarf::DW_ATE_unsigned, DINode::FlagZero);
    for (StringRef Name : {"_M_string_length", "_M_node_count", "_M_element_count", "_M_size"})
        if (std::optional<FoundMember> Count = findMember(T, Name)) {
            Found.Finish = Count->Offset;
            return Found;
        }

    std::optional<FoundMember> Start = findMember(T, "_M_start"),
                               Finish = findMember(T, "_M_finish");
    if (!Start || !Finish)
        return std::nullopt;
    std::optional<FoundMember> Cursor = findMember(Start->Type, "_M_cur");
    Found.Kind = Cursor ? Shape::Chunked : Shape::Contiguous;
    Found.Start = Start->Offset;
    Found.Finish = Finish->Offset;
    Found.ElementSize = sizeInBits(pointeeOf(Cursor ? Cursor->Type : Start->Type)) / 8;
    if (!Found.ElementSize)
        return std::nullopt;
    return Found;
}

Value *Container::loadSize(QuietBuilder &Builder, Value *Object) const {
    auto WordSize = static_cast<int64_t>(SizeType->getSizeInBits() / 8);
    IntegerType *Word = Builder.getIntNTy(WordSize * 8);
    if (Kind == Shape::Counted)
        return Builder.loadAt(Word, Object, Finish);
    // As pointers: loading them as integers would hinder the optimiser.
    auto Load = [&](int64_t Offset, int64_t Member) {
        return Builder.CreatePtrToInt(
            Builder.loadAt(Object->getType(), Object, Offset + Member * WordSize), Word);
    };
    enum { Cursor, ChunkBegin, ChunkEnd, Chunk }; // The members of a deque's iterator.
    auto Position = [&](int64_t End) {
        Value *Bytes = Load(End, Cursor);
        if (Kind == Shape::Contiguous)
            return Bytes;
        Value *Begin = Load(End, ChunkBegin);
        Value *ChunkSize = Builder.CreateSub(Load(End, ChunkEnd), Begin);
        Value *Number = Builder.CreateUDiv(Load(End, Chunk), ConstantInt::get(Word, WordSize));
        Bytes = Builder.CreateSub(Bytes, Begin);
        return Builder.CreateAdd(Builder.CreateMul(Number, ChunkSize), Bytes);
    };
    Value *First = Position(Start);
    return Builder.CreateUDiv(Builder.CreateSub(Position(Finish), First),
                              ConstantInt::get(Word, ElementSize));
}

} // namespace sp
