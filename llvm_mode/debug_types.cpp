#include "llvm_mode/debug_types.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Path.h"

namespace sp {
namespace {

bool hasTag(const DIType *T, std::initializer_list<unsigned> Tags) {
    return T && is_contained(Tags, T->getTag());
}

bool isAlias(const DIType *T) {
    return hasTag(T, {dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type, dwarf::DW_TAG_volatile_type,
                      dwarf::DW_TAG_restrict_type, dwarf::DW_TAG_atomic_type});
}

const DIType *baseOf(const DIType *T) {
    return cast<DIDerivedType>(T)->getBaseType();
}

const DICompositeType *asComposite(const DIType *T, std::initializer_list<unsigned> Tags) {
    T = plainType(T);
    return hasTag(T, Tags) ? cast<DICompositeType>(T) : nullptr;
}

unsigned encodingOf(const DIType *T) {
    if (const DICompositeType *Enum = asEnum(T))
        return Enum->getBaseType() ? encodingOf(Enum->getBaseType())
                                   : unsigned{dwarf::DW_ATE_signed};
    const auto *Basic = dyn_cast_or_null<DIBasicType>(plainType(T));
    return Basic ? Basic->getEncoding() : 0;
}

} // namespace

const DIType *plainType(const DIType *T) {
    while (isAlias(T))
        T = baseOf(T);
    return T;
}

uint64_t sizeInBits(const DIType *T) {
    T = plainType(T);
    return T ? T->getSizeInBits() : 0;
}

bool isInteger(const DIType *T) {
    unsigned Encoding = encodingOf(T);
    return isSigned(T) || isBool(T) || Encoding == dwarf::DW_ATE_unsigned ||
           Encoding == dwarf::DW_ATE_unsigned_char || Encoding == dwarf::DW_ATE_UTF;
}

bool isFloating(const DIType *T) {
    return encodingOf(T) == dwarf::DW_ATE_float && (sizeInBits(T) == 32 || sizeInBits(T) == 64);
}

bool isBool(const DIType *T) {
    return encodingOf(T) == dwarf::DW_ATE_boolean;
}

bool isSigned(const DIType *T) {
    unsigned Encoding = encodingOf(T);
    return Encoding == dwarf::DW_ATE_signed || Encoding == dwarf::DW_ATE_signed_char;
}

bool isConst(const DIType *T) {
    for (; isAlias(T); T = baseOf(T))
        if (T->getTag() == dwarf::DW_TAG_const_type)
            return true;
    return false;
}

bool isByte(const DIType *T) {
    return sizeInBits(T) == 8 && isInteger(T) && !isBool(T) && !asEnum(T);
}

bool isReference(const DIType *T) {
    return hasTag(plainType(T),
                  {dwarf::DW_TAG_reference_type, dwarf::DW_TAG_rvalue_reference_type});
}

bool isPointerOrReference(const DIType *T) {
    return isReference(T) || hasTag(plainType(T), {dwarf::DW_TAG_pointer_type});
}

const DIType *pointeeOf(const DIType *T) {
    return isPointerOrReference(T) ? baseOf(plainType(T)) : nullptr;
}

const DICompositeType *asEnum(const DIType *T) {
    return asComposite(T, {dwarf::DW_TAG_enumeration_type});
}

const DICompositeType *asArray(const DIType *T) {
    return asComposite(T, {dwarf::DW_TAG_array_type});
}

const DICompositeType *asRecord(const DIType *T) {
    return asComposite(
        T, {dwarf::DW_TAG_structure_type, dwarf::DW_TAG_class_type, dwarf::DW_TAG_union_type});
}

const DIType *withoutArrays(const DIType *T) {
    while (const DICompositeType *Array = asArray(T))
        T = Array->getBaseType();
    return T;
}

const DIDerivedType *asDataMember(const DINode *Element) {
    const auto *Member = dyn_cast<DIDerivedType>(Element);
    if (!Member || Member->isStaticMember() || Member->isVirtual() || Member->isArtificial())
        return nullptr;
    bool HoldsData =
        Member->getTag() == dwarf::DW_TAG_member || Member->getTag() == dwarf::DW_TAG_inheritance;
    return HoldsData ? Member : nullptr;
}

bool isClosure(const DIScope *Scope) {
    const auto *Class = dyn_cast_or_null<DICompositeType>(Scope);
    return hasTag(Class, {dwarf::DW_TAG_class_type}) && Class->getName().empty() &&
           isa_and_nonnull<DILocalScope>(Class->getScope());
}

bool isInStandardLibrary(const DIScope *Scope) {
    StringRef Outermost;
    for (; Scope; Scope = Scope->getScope())
        if (isa<DINamespace>(Scope))
            Outermost = Scope->getName();
    return Outermost == "std" || Outermost == "__gnu_cxx";
}

const DISubprogram *enclosingFunction(const DIScope *Scope) {
    for (; Scope; Scope = Scope->getScope())
        if (isa<DISubprogram>(Scope) && !isClosure(Scope->getScope()))
            return cast<DISubprogram>(Scope);
    return nullptr;
}

StringRef bareName(StringRef Name) {
    size_t Skipped = startsWith(Name, "operator<") ? Name.find_first_not_of('<', 8) : 0;
    return Name.take_front(Name.find('<', Skipped));
}

std::string qualifiedName(const DIScope *Scope) {
    return qualifiedName(Scope->getScope(), Scope->getName());
}

std::string qualifiedName(const DIScope *Scope, StringRef Name) {
    std::string Whole = bareName(Name).str();
    for (; Scope; Scope = Scope->getScope()) {
        const auto *Namespace = dyn_cast<DINamespace>(Scope);
        bool IsInline = Namespace && Namespace->getExportSymbols();
        if (!IsInline && !Scope->getName().empty())
            Whole.insert(0, (bareName(Scope->getName()) + "::").str());
    }
    return Whole;
}

std::string typeName(const DIType *T) {
    while (isAlias(T) && T->getName().empty())
        T = baseOf(T);
    if (!T)
        return "void";
    if (!T->getName().empty())
        return bareName(T->getName()).str();
    if (isPointerOrReference(T))
        return typeName(pointeeOf(T)) + " *";
    return isa<DISubroutineType>(T) ? "function" : asEnum(T) ? "enum" : "struct";
}

std::string absolutePath(const DIFile *File) {
    if (!File)
        return "";
    SmallString<256> Path;
    if (!sys::path::is_absolute(File->getFilename()))
        Path = File->getDirectory();
    sys::path::append(Path, File->getFilename());
    sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    return Path.str().str();
}

} // namespace sp
