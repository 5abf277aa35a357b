// debug_types.h: questions about names and types in debug information.
#ifndef LLVM_MODE_DEBUG_TYPES_H
#define LLVM_MODE_DEBUG_TYPES_H

#include "llvm_mode/compat.h"

#include <string>

namespace sp {

/// Looks through typedefs and qualifiers. Null stands for void, here and below.
const DIType *plainType(const DIType *T);
uint64_t sizeInBits(const DIType *T);

/// An integer, character, bool or enum.
bool isInteger(const DIType *T);
bool isFloating(const DIType *T);
bool isBool(const DIType *T);
bool isSigned(const DIType *T);
bool isConst(const DIType *T);
/// One byte wide, and neither bool nor enum: most likely text or raw data.
bool isByte(const DIType *T);
bool isReference(const DIType *T);
bool isPointerOrReference(const DIType *T);
const DIType *pointeeOf(const DIType *T);

const DICompositeType *asEnum(const DIType *T);
const DICompositeType *asArray(const DIType *T);
/// A struct, class or union.
const DICompositeType *asRecord(const DIType *T);
const DIType *withoutArrays(const DIType *T);

/// A field or a base class at a fixed offset in its record.
const DIDerivedType *asDataMember(const DINode *Element);

bool isClosure(const DIScope *Scope);
bool isInStandardLibrary(const DIScope *Scope);

/// The function around a scope. A lambda counts as part of the function that holds it.
const DISubprogram *enclosingFunction(const DIScope *Scope);

/// Names have no template arguments: those may hold line numbers, and all
/// instances of a template are one piece of source.
StringRef bareName(StringRef Name);
std::string qualifiedName(const DIScope *Scope);
std::string qualifiedName(const DIScope *Scope, StringRef Name);
std::string typeName(const DIType *T);
std::string absolutePath(const DIFile *File);

} // namespace sp

#endif
