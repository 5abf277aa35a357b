#include "llvm_mode/selection.h"

#include "llvm_mode/debug_types.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"

#include <fnmatch.h>

namespace sp {
namespace {

constexpr const char *LeftOutAttribute = "afl-sp-left-out";

/// The user's allow or deny list, as the compiler wrapper has cleaned it up.
class FunctionList {
  public:
    explicit FunctionList(LLVMContext &Context) {
        const char *Allow = getenv("AFL_SP_INTERNAL_ALLOW");
        const char *Path = Allow ? Allow : getenv("AFL_SP_INTERNAL_DENY");
        Allows = Allow != nullptr;
        if (!Path)
            return;
        auto File = MemoryBuffer::getFileAsStream(Path);
        if (!File) {
            Context.emitError(Twine("afl-sp: cannot read the list '") + Path +
                              "': " + File.getError().message());
            return;
        }
        for (line_iterator Line(**File); !Line.is_at_eof(); ++Line) {
            auto [Kind, Pattern] = Line->split(':');
            // As in AFL++, a pattern matches the end of a name.
            (Kind == "src" ? Sources : Functions).push_back(("*" + Pattern).str());
        }
    }

    bool admits(const Function &F) const { return lists(F) == Allows; }

    /// An allow list is not meant to stop the inlining of all that it does not name.
    bool isAllowList() const { return Allows; }

  private:
    static bool matches(const std::vector<std::string> &Patterns, const std::string &Name) {
        return any_of(Patterns, [&](const std::string &Pattern) {
            return fnmatch(Pattern.c_str(), Name.c_str(), 0) == 0;
        });
    }

    bool lists(const Function &F) const {
        if (Sources.empty() && Functions.empty())
            return false;
        std::string Symbol = F.getName().str();
        if (matches(Functions, Symbol) || matches(Functions, demangle(Symbol)))
            return true;
        const DISubprogram *Source = F.getSubprogram();
        if (!Source)
            return matches(Sources, F.getParent()->getSourceFileName());
        return matches(Functions, qualifiedName(Source)) ||
               matches(Sources, Source->getFilename().str()) ||
               matches(Sources, absolutePath(Source->getFile()));
    }

    std::vector<std::string> Sources, Functions;
    bool Allows;
};

bool optsOut(const Function &F) {
    return F.hasFnAttribute(Attribute::NoSanitizeCoverage) ||
           F.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
}

/// Counters are placed after inlining, when code takes on the status of its caller.
void keepApart(Function &Caller, const FunctionList &List) {
    for (Instruction &I : instructions(Caller)) {
        auto *Call = dyn_cast<CallBase>(&I);
        Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        if (!Callee || Callee->isDeclaration() || Call->hasFnAttr(Attribute::AlwaysInline))
            continue;
        bool Incidental = isStandardLibrary(*Callee) && isSelected(Caller) == List.isAllowList();
        if (isSelected(Caller) != isSelected(*Callee) && !Incidental)
            Call->setIsNoInline();
    }
}

} // namespace

void selectFunctions(Module &M) {
    FunctionList List(M.getContext());
    bool AnyLeftOut = false;
    for (Function &F : M)
        if (!F.isDeclaration() && (optsOut(F) || !List.admits(F))) {
            F.addFnAttr(LeftOutAttribute);
            AnyLeftOut = true;
        }
    // A resolver runs while the loader is still relocating our pointers.
    for (GlobalIFunc &Indirect : M.ifuncs())
        if (Function *Resolver = Indirect.getResolverFunction()) {
            Resolver->addFnAttr(LeftOutAttribute);
            AnyLeftOut = true;
        }
    if (AnyLeftOut)
        for (Function &F : M)
            keepApart(F, List);
}

bool isSelected(const Function &F) {
    return !F.isDeclaration() && !F.hasFnAttribute(LeftOutAttribute) &&
           !F.hasFnAttribute(Attribute::Naked);
}

bool isStandardLibrary(const Function &F) {
    StringRef Name = F.getName();
    if (!Name.consume_front("_Z"))
        return false;
    // Past the marks of local and nested names and the qualifiers comes the outermost scope.
    Name = Name.ltrim("ZNrVKRO");
    return startsWith(Name, "S") || startsWith(Name, "9__gnu_cxx");
}

} // namespace sp
