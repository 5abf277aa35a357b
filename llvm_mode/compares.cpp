#include "llvm_mode/compares.h"

#include "llvm_mode/edges.h"
#include "llvm_mode/places.h"
#include "sp_abi/unit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

namespace sp {
namespace {

using namespace PatternMatch;

constexpr int Unlimited = -1;

/// A library function that compares bytes, with the numbers of its arguments.
struct ByteComparer {
    const char *Name;
    sp_bytes_kind Kind;
    int Left, Right, Limit;
};

constexpr ByteComparer LibraryComparers[] = {
    {"memcmp", SP_BYTES_MEMORY, 0, 1, 2},
    {"bcmp", SP_BYTES_MEMORY, 0, 1, 2},
    {"CRYPTO_memcmp", SP_BYTES_MEMORY, 0, 1, 2},
    {"strcmp", SP_BYTES_STRING, 0, 1, Unlimited},
    {"strcasecmp", SP_BYTES_STRING, 0, 1, Unlimited},
    {"strcoll", SP_BYTES_STRING, 0, 1, Unlimited},
    {"strncmp", SP_BYTES_STRING, 0, 1, 2},
    {"strncasecmp", SP_BYTES_STRING, 0, 1, 2},
    {"strstr", SP_BYTES_SEARCH, 0, 1, Unlimited},
    {"strcasestr", SP_BYTES_SEARCH, 0, 1, Unlimited},
    {"memmem", SP_BYTES_MEMORY, 0, 2, 3},
};

/// Methods of std::string that are compiled into libstdc++, where we have no
/// hooks. In both of its ABIs a string begins with a pointer to its text.
constexpr ByteComparer StringMethods[] = {
    {"7compareEPKc", SP_BYTES_STRING, 0, 1, Unlimited},
    {"7compareERKS4_", SP_BYTES_STRING, 0, 1, Unlimited},
    {"7compareERKSs", SP_BYTES_STRING, 0, 1, Unlimited},
    {"7compareEmmPKc", SP_BYTES_STRING, 0, 3, 2},
    {"7compareEmmRKS4_", SP_BYTES_STRING, 0, 3, 2},
    {"7compareEmmRKSs", SP_BYTES_STRING, 0, 3, 2},
    {"4findEPKcmm", SP_BYTES_SEARCH, 0, 1, Unlimited},
    {"5rfindEPKcmm", SP_BYTES_SEARCH, 0, 1, Unlimited},
};

/// The rest of the mangled name, if this is a const method of std::string.
StringRef stringMethodOf(StringRef Symbol) {
    bool IsString = Symbol.consume_front("_ZNKSs") ||
                    Symbol.consume_front("_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE");
    return IsString ? Symbol : "";
}

const ByteComparer *comparerOf(const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || Callee->isIntrinsic())
        return nullptr;
    StringRef Method = stringMethodOf(Callee->getName());
    ArrayRef<ByteComparer> Known = LibraryComparers;
    if (!Method.empty())
        Known = StringMethods;
    auto Has = [&](int Number, Type::TypeID Id) {
        return Number < int(Call.arg_size()) &&
               Call.getArgOperand(Number)->getType()->getTypeID() == Id;
    };
    for (const ByteComparer &C : Known)
        if (C.Name == (Method.empty() ? Callee->getName() : Method))
            return Has(C.Left, Type::PointerTyID) && Has(C.Right, Type::PointerTyID) &&
                           (C.Limit == Unlimited || Has(C.Limit, Type::IntegerTyID))
                       ? &C
                       : nullptr;
    return nullptr;
}

/// Going by its name, a program's own function or an operator may compare too.
bool soundsLikeComparer(const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || Callee->isIntrinsic())
        return false;
    const DISubprogram *Source = Callee->getSubprogram();
    std::string Name = (Source ? Source->getName().split('<').first : Callee->getName()).lower();
    static constexpr const char *Signs[] = {"cmp",    "compare",    "equal",     "streq",
                                            "match",  "find",       "with",      "prefix",
                                            "expect", "operator==", "operator!="};
    return any_of(Signs, [&](const char *Sign) { return StringRef(Name).contains(Sign); });
}

void gatherArguments(const CallBase &Call, const ByteComparer *Comparer, Table &Constants) {
    const ConstantInt *Limit = nullptr;
    if (Comparer && Comparer->Limit != Unlimited)
        Limit = dyn_cast<ConstantInt>(Call.getArgOperand(Comparer->Limit));
    for (const Value *Argument : Call.args()) {
        StringRef Bytes;
        if (!Argument->getType()->isPointerTy() || !constantBytes(Argument, Bytes))
            continue;
        if (!Limit || Comparer->Kind != SP_BYTES_MEMORY)
            Bytes = Bytes.split('\0').first;
        Constants.addConstant(Limit ? Bytes.take_front(Limit->getLimitedValue()) : Bytes);
    }
}

/// Havoc tries these in every field anyway.
bool isTrivial(const APInt &Constant) {
    return Constant.isAllOnes() || Constant.ule(1);
}

/// A value that only counts, such as the index of a loop: no input holds it.
bool isCounter(Value *V) {
    while (isa<CastInst>(V))
        V = cast<CastInst>(V)->getOperand(0);
    Value *Base = V;
    if (!match(V, m_Add(m_Value(Base), m_ConstantInt())))
        Base = V;
    auto *Phi = dyn_cast<PHINode>(Base);
    return Phi && any_of(Phi->incoming_values(), [&](Value *Next) {
               return match(Next, m_Add(m_Specific(Phi), m_ConstantInt()));
           });
}

/// A distance between pointers, or an address as a number.
bool isAboutAddresses(Value *V, unsigned Depth = 3) {
    auto *Operation = dyn_cast<BinaryOperator>(V);
    return isa<PtrToIntOperator>(V) || (Operation && Depth &&
                                        (isAboutAddresses(Operation->getOperand(0), Depth - 1) ||
                                         isAboutAddresses(Operation->getOperand(1), Depth - 1)));
}

/// Whether the result chooses a path of the source, alone or joined with others.
bool steers(const Instruction &Condition, unsigned Depth = 4) {
    return any_of(Condition.users(), [&](const User *U) {
        if (const auto *Branch = dyn_cast<BranchInst>(U))
            return !Branch->getMetadata("nosanitize") &&
                   none_of(successors(Branch),
                           [](const BasicBlock *To) { return isSanitizerCode(*To); });
        return isa<ReturnInst>(U) || (Depth && (U->getType()->isIntegerTy(1) || isa<ZExtInst>(U)) &&
                                      steers(*cast<Instruction>(U), Depth - 1));
    });
}

class CompareHooker {
  public:
    CompareHooker(Function &F, Table &Constants, Unit &Output, HookCalls &Calls)
        : Constants(Constants), Output(Output), Calls(Calls), Builder(F.getContext()),
          Place(xxHash64((F.getParent()->getSourceFileName() + F.getName()).str())) {}

    void visit(Instruction &I) {
        Builder.SetInsertPoint(&I);
        if (auto *Compare = dyn_cast<ICmpInst>(&I))
            hookIntegers(*Compare);
        else if (auto *Switch = dyn_cast<SwitchInst>(&I))
            hookSwitch(*Switch);
        else if (auto *Call = dyn_cast<CallBase>(&I))
            if (const ByteComparer *Comparer = comparerOf(*Call))
                hookBytes(*Call, *Comparer);
    }

  private:
    /// In bytes; 0 if there is no hook for the type.
    static unsigned widthOf(const Value *V) {
        unsigned Bits = V->getType()->isIntegerTy() ? V->getType()->getIntegerBitWidth() : 0;
        return Bits < 8 || Bits > 64 ? 0 : PowerOf2Ceil(Bits) / 8;
    }

    /// C widens what it compares, but the input holds the narrow value.
    static bool canNarrow(const Value *V, const APInt &Wanted) {
        const auto *Widened = dyn_cast<ZExtInst>(V);
        return Widened && widthOf(Widened->getOperand(0)) &&
               Wanted.isIntN(Widened->getSrcTy()->getIntegerBitWidth());
    }

    void call(Hook Which, SmallVector<Value *, 5> Arguments) {
        Place += 0x9e3779b9U; // Spreads a function's places over all 32 bits.
        Arguments.insert(Arguments.begin(), Builder.getInt32(Place));
        Calls[Output.callHook(Builder, Which, Arguments)] = SP_GATE_COMPARES;
    }

    Value *widen(Value *V) { return Builder.CreateZExt(V, Builder.getInt64Ty()); }

    /// Small numbers are no use as tokens: havoc finds them as fast.
    void gatherInteger(const APInt &Constant, unsigned Width) {
        if (Constant.getActiveBits() <= 8 || (~Constant).getActiveBits() <= 8)
            return;
        std::string Bytes;
        for (unsigned I = 0; I < Width; I++)
            Bytes.push_back(static_cast<char>(Constant.getZExtValue() >> I * 8));
        Constants.addConstant(Bytes);
    }

    void hookIntegers(ICmpInst &Compare) {
        Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
        if (isa<Constant>(Left))
            std::swap(Left, Right);
        if (!widthOf(Left) || isa<Constant>(Left) || Compare.getMetadata("nosanitize") ||
            isCounter(Left) || isCounter(Right) || isAboutAddresses(Left) ||
            isAboutAddresses(Right) || !(Compare.isEquality() || steers(Compare)))
            return;
        if (auto *Fixed = dyn_cast<ConstantInt>(Right)) {
            // A range check becomes `x - low < size`, but the input holds x.
            APInt Wanted = Fixed->getValue();
            const APInt *Shift = nullptr;
            Value *Inner = nullptr;
            if (match(Left, m_Add(m_Value(Inner), m_APInt(Shift)))) {
                Wanted = Compare.isEquality() ? Wanted - *Shift : -*Shift;
                Left = Inner;
            }
            if (isTrivial(Wanted))
                return;
            if (canNarrow(Left, Wanted)) {
                Left = cast<ZExtInst>(Left)->getOperand(0);
                Wanted = Wanted.trunc(Left->getType()->getIntegerBitWidth());
            }
            if (Compare.isEquality())
                gatherInteger(Wanted, widthOf(Left));
            Right = Builder.getInt(Wanted);
        }
        unsigned Shape = widthOf(Left) | (isa<Constant>(Right) ? SP_COMPARE_CONSTANT : 0);
        call(Hook::Compare, {Builder.getInt32(Shape), widen(Left), widen(Right)});
    }

    void hookSwitch(SwitchInst &Switch) {
        Value *Chosen = Switch.getCondition();
        if (all_of(Switch.cases(),
                   [&](auto Case) { return canNarrow(Chosen, Case.getCaseValue()->getValue()); }) &&
            Switch.getNumCases())
            Chosen = cast<ZExtInst>(Chosen)->getOperand(0);
        unsigned Width = widthOf(Chosen);
        if (!Width || isa<Constant>(Chosen) || isCounter(Chosen) ||
            all_of(Switch.cases(),
                   [](auto Case) { return isTrivial(Case.getCaseValue()->getValue()); }))
            return;
        SmallVector<uint64_t, 16> Cases{Switch.getNumCases(), Width};
        for (auto Case : Switch.cases()) {
            Cases.push_back(Case.getCaseValue()->getZExtValue());
            gatherInteger(Case.getCaseValue()->getValue(), Width);
        }
        Constant *List =
            Output.addConstant(ConstantDataArray::get(Switch.getContext(), Cases), "__sp_cases");
        call(Hook::CompareCases, {widen(Chosen), List});
    }

    void hookBytes(CallBase &Call, const ByteComparer &Comparer) {
        gatherArguments(Call, &Comparer, Constants);
        PointerType *Pointer = bytePointerType(Call.getContext());
        IntegerType *Size = Call.getModule()->getDataLayout().getIntPtrType(Call.getContext());
        Value *Left = Builder.CreatePointerCast(Call.getArgOperand(Comparer.Left), Pointer);
        Value *Right = Builder.CreatePointerCast(Call.getArgOperand(Comparer.Right), Pointer);
        Value *Limit = Comparer.Limit == Unlimited
                           ? Constant::getAllOnesValue(Size)
                           : Builder.CreateZExtOrTrunc(Call.getArgOperand(Comparer.Limit), Size);
        StringRef Name = Comparer.Name, Needle;
        if (Name == "memmem") {
            // Logged as a compare with the start of the haystack, which may be the shorter.
            Value *Haystack = Builder.CreateZExtOrTrunc(Call.getArgOperand(1), Size);
            Limit = Builder.CreateBinaryIntrinsic(Intrinsic::umin, Limit, Haystack);
        } else if (isDigit(Name.front())) {
            // Only a constant is sure to end in a NUL.
            if (Comparer.Kind == SP_BYTES_SEARCH &&
                !(constantBytes(Right, Needle) && Needle.contains('\0')))
                return;
            Left = Builder.loadAt(Pointer, Left, 0);
            if (Name.contains("RKS"))
                Right = Builder.loadAt(Pointer, Right, 0);
        }
        call(Hook::CompareBytes, {Builder.getInt32(Comparer.Kind), Left, Right, Limit});
    }

    Table &Constants;
    Unit &Output;
    HookCalls &Calls;
    QuietBuilder Builder;
    uint32_t Place;
};

} // namespace

void gatherComparedStrings(Function &F, Table &Constants) {
    for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I)) {
            const ByteComparer *Comparer = comparerOf(*Call);
            if (Comparer || soundsLikeComparer(*Call))
                gatherArguments(*Call, Comparer, Constants);
        }
}

void hookCompares(Function &F, Table &Constants, Unit &Output, HookCalls &Calls) {
    CompareHooker Hooker(F, Constants, Output, Calls);
    for (Instruction &I : instructions(F))
        Hooker.visit(I);
}

void writeDictionaryFile(const Table &Constants, LLVMContext &Context) {
    const char *Path = getenv("AFL_LLVM_DICT2FILE");
    if (!Path || !*Path)
        return;
    std::string Lines;
    for (const std::string &Token : Constants.constants()) {
        Lines += '"';
        for (char Byte : Token)
            Lines += isPrint(Byte) && Byte != '"' && Byte != '\\'
                         ? std::string(1, Byte)
                         : "\\x" + toHex(StringRef(&Byte, 1));
        Lines += "\"\n";
    }
    std::error_code Error;
    raw_fd_ostream File(Path, Error, sys::fs::OF_Append);
    if (!Error) {
        File.SetUnbuffered(); // One write, so that parallel compilers do not mix their lines.
        File << Lines;
        Error = File.error();
        File.clear_error();
    }
    if (Error)
        Context.emitError(Twine("afl-sp: cannot write the dictionary '") + Path +
                          "': " + Error.message() +
                          ". Set AFL_LLVM_DICT2FILE to a writable absolute path.");
}

} // namespace sp
