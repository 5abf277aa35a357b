#include "llvm_mode/sizes.h"

#include "llvm_mode/selection.h"

#include "llvm/Demangle/Demangle.h"

namespace sp {
namespace {

/// A bit for each argument of a C library function that is a size.
unsigned sizeArgumentsOf(StringRef Name) {
    constexpr unsigned Second = 2, Third = 4;
    // With _FORTIFY_SOURCE they are called "memcpy.inline" or "__memcpy_chk".
    Name = Name.split('.').first.ltrim('_');
    Name.consume_back("_chk");
    Name.consume_back("_unlocked");
    Name.consume_back("64");
    auto IsOneOf = [&](std::initializer_list<StringRef> Names) {
        return is_contained(Names, Name);
    };
    if (IsOneOf({"memcpy", "memmove", "mempcpy", "memset", "bcopy", "wmemcpy", "wmemset"}) ||
        IsOneOf({"strncpy", "strncat", "strlcpy", "strlcat", "stpncpy"}) ||
        IsOneOf({"read", "pread", "recv", "recvfrom", "gzread", "write", "pwrite", "send"}) ||
        IsOneOf({"mremap", "posix_memalign"}))
        return Third;
    if (IsOneOf({"bzero", "explicit_bzero", "strndup", "fgets", "mmap", "memalign"}))
        return Second;
    return IsOneOf({"fread", "fwrite"}) ? Second | Third : 0;
}

/// By the symbol, as the methods of std::string may have no body or debug information here.
bool isSizingMethod(const Function &Callee) {
    std::string Symbol = Callee.getName().str();
    ItaniumPartialDemangler Parts;
    if (Parts.partialDemangle(Symbol.c_str()))
        return false;
    std::unique_ptr<char, decltype(&free)> Name(Parts.getFunctionBaseName(nullptr, nullptr), free);
    static constexpr StringLiteral Sizing[] = {
        "vector", "basic_string", "deque",  "resize", "reserve",  "assign",     "append",
        "read",   "sgetn",        "copy_n", "fill_n", "allocate", "make_unique"};
    return Name && is_contained(Sizing, StringRef(Name.get()));
}

} // namespace

bool isSizeOperand(const Use &Operand) {
    if (!Operand->getType()->isIntegerTy())
        return false;
    if (isa<AllocaInst>(Operand.getUser()))
        return true;
    if (const auto *Block = dyn_cast<MemIntrinsic>(Operand.getUser()))
        return &Operand == &Block->getLengthUse();
    const auto *Call = dyn_cast<CallBase>(Operand.getUser());
    const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isIntrinsic())
        return false;
    bool IsWide = Operand->getType()->getIntegerBitWidth() >=
                  Callee->getParent()->getDataLayout().getPointerSizeInBits();
    if (isStandardLibrary(*Callee))
        return IsWide && isSizingMethod(*Callee);
    StringRef Name = Callee->getName();
    if (startsWith(Name, "_Znw") || startsWith(Name, "_Zna")) // `new` and `new[]`
        return Operand.getOperandNo() == 0;
    // Most programs wrap malloc in another unit, under a name that says so.
    if (Callee->isDeclaration() && Name.contains_insensitive("alloc") &&
        Callee->getReturnType()->isPointerTy())
        return true;
    return Operand.getOperandNo() < 3 && (sizeArgumentsOf(Name) >> Operand.getOperandNo() & 1);
}

} // namespace sp
