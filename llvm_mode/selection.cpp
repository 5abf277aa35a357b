#include "llvm_mode/selection.h"

#include "llvm_mode/debug_types.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/LineIterator.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SpecialCaseList.h"

#include <fnmatch.h>

namespace sp {
namespace {

constexpr const char *LeftOutAttribute = "afl-sp-left-out";

/// The compiler wrapper passes each list in a file that a variable names. Null if there is none.
std::unique_ptr<MemoryBuffer> readList(const char *Variable, LLVMContext &Context) {
    const char *Path = getenv(Variable);
    if (!Path)
        return nullptr;
    auto File = MemoryBuffer::getFileAsStream(Path);
    if (File)
        return std::move(*File);
    Context.emitError(Twine("afl-sp: cannot read the list '") + Path +
                      "': " + File.getError().message());
    return nullptr;
}

/// -fsanitize-coverage-allowlist and -ignorelist, with the meaning that clang gives them.
class CoverageLists {
  public:
    explicit CoverageLists(LLVMContext &Context)
        : Allowed(parse("AFL_SP_INTERNAL_COVERAGE_ALLOW", "allowlist", Context)),
          Ignored(parse("AFL_SP_INTERNAL_COVERAGE_IGNORE", "ignorelist", Context)) {}

    bool admits(const Function &F) const {
        auto Passes = [&](StringRef Kind, StringRef Name) {
            return (!Allowed || Allowed->inSection("coverage", Kind, Name)) &&
                   !(Ignored && Ignored->inSection("coverage", Kind, Name));
        };
        return Passes("src", F.getParent()->getSourceFileName()) && Passes("fun", F.getName());
    }

    bool hasAllowList() const { return Allowed != nullptr; }

  private:
    static std::unique_ptr<SpecialCaseList> parse(const char *Variable, StringRef Flag,
                                                  LLVMContext &Context) {
        std::unique_ptr<MemoryBuffer> File = readList(Variable, Context);
        std::string Error;
        auto List = File ? SpecialCaseList::create(File.get(), Error) : nullptr;
        if (File && !List)
            Context.emitError("afl-sp: the file of -fsanitize-coverage-" + Flag +
                              " has a mistake: " + Error);
        return List;
    }

    std::unique_ptr<SpecialCaseList> Allowed, Ignored;
};

/// The user's allow or deny list, as the compiler wrapper has cleaned it up.
class FunctionList {
  public:
    explicit FunctionList(LLVMContext &Context) {
        Allows = getenv("AFL_SP_INTERNAL_ALLOW") != nullptr;
        auto File = readList(Allows ? "AFL_SP_INTERNAL_ALLOW" : "AFL_SP_INTERNAL_DENY", Context);
        if (!File)
            return;
        for (line_iterator Line(*File); !Line.is_at_eof(); ++Line) {
            auto [Kind, Pattern] = Line->split(':');
            // As in AFL++, a pattern matches the end of a name.
            (Kind == "src" ? Sources : Functions).push_back(("*" + Pattern).str());
        }
    }

    bool admits(const Function &F) const { return lists(F) == Allows; }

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
/// But an allow list is not meant to stop the inlining of all that it does not name.
void keepApart(Function &Caller, bool HasAllowList) {
    for (Instruction &I : instructions(Caller)) {
        auto *Call = dyn_cast<CallBase>(&I);
        Function *Callee = Call ? Call->getCalledFunction() : nullptr;
        if (!Callee || Callee->isDeclaration() || Call->hasFnAttr(Attribute::AlwaysInline))
            continue;
        bool Incidental = isStandardLibrary(*Callee) && isSelected(Caller) == HasAllowList;
        if (isSelected(Caller) != isSelected(*Callee) && !Incidental)
            Call->setIsNoInline();
    }
}

} // namespace

void selectFunctions(Module &M) {
    FunctionList List(M.getContext());
    CoverageLists Clangs(M.getContext());
    bool AnyLeftOut = false;
    for (Function &F : M)
        if (!F.isDeclaration() && (optsOut(F) || !List.admits(F) || !Clangs.admits(F))) {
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
            keepApart(F, List.isAllowList() || Clangs.hasAllowList());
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
