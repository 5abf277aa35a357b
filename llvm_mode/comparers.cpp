#include "llvm_mode/comparers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

namespace sp {
namespace {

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
    {"strtok", SP_BYTES_ANY, 0, 1, Unlimited},
    {"strtok_r", SP_BYTES_ANY, 0, 1, Unlimited},
    {"strpbrk", SP_BYTES_ANY, 0, 1, Unlimited},
    {"strspn", SP_BYTES_ANY, 0, 1, Unlimited},
    {"strcspn", SP_BYTES_ANY, 0, 1, Unlimited},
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

bool nameHasOneOf(const CallBase &Call, std::initializer_list<const char *> Signs) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || Callee->isIntrinsic())
        return false;
    const DISubprogram *Source = Callee->getSubprogram();
    std::string Name = (Source ? Source->getName().split('<').first : Callee->getName()).lower();
    return any_of(Signs, [&](const char *Sign) { return StringRef(Name).contains(Sign); });
}

/// Going by its name, a program's own function or an operator may compare too.
bool soundsLikeComparer(const CallBase &Call) {
    return nameHasOneOf(Call, {"cmp", "compare", "equal", "streq", "match", "find", "with",
                               "prefix", "expect", "operator==", "operator!="});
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

/// Returns false unless it is a constant that ends in a NUL.
bool constantText(const Value *Pointer, StringRef &Text) {
    if (!constantBytes(Pointer, Text) || !Text.contains('\0'))
        return false;
    Text = Text.split('\0').first;
    return true;
}

bool hasArguments(const CallBase &Call, std::initializer_list<Type::TypeID> First) {
    return Call.arg_size() >= First.size() &&
           std::equal(First.begin(), First.end(), Call.arg_begin(), [](auto Id, const Use &Given) {
               return Given->getType()->getTypeID() == Id &&
                      (Id != Type::PointerTyID || !Given->getType()->getPointerAddressSpace());
           });
}

/// A text that the format of a scanf() accepts, more or less.
std::string exampleOf(StringRef Format) {
    std::string Example;
    while (!Format.empty()) {
        if (!Format.consume_front("%") || Format.empty() || Format.front() == '%') {
            Example += Format.take_front();
            Format = Format.substr(1);
            continue;
        }
        Format = Format.ltrim("*0123456789hlLjztqm");
        bool IsSet = Format.consume_front("["), IsNegated = IsSet && Format.consume_front("^");
        StringRef Kind = Format.take_front();
        if (IsSet)
            Example += IsNegated ? "a" : Kind;
        else if (Kind != "n")
            Example += Kind == "s" || Kind == "c" ? "a" : "11";
        Format = IsSet ? Format.substr(1).split(']').second : Format.substr(1);
    }
    return Example;
}

class ComparerHooker {
  public:
    ComparerHooker(CallBase &Call, Table &Constants, HookWriter &Writer)
        : Call(Call), Constants(Constants), Writer(Writer) {}

    void hook() {
        Writer.SetInsertPoint(&Call);
        if (const ByteComparer *Comparer = comparerOf(Call))
            hookKnown(*Comparer);
        else if (Call.isIndirectCall())
            hookIndirect();
        else if (Call.getCalledFunction() && hasArguments(Call, {Type::PointerTyID}) &&
                 !hookReader())
            hookGuess();
    }

  private:
    Value *argument(unsigned Number) { return Call.getArgOperand(Number); }

    Value *limit(int Number) {
        IntegerType *Size = Call.getModule()->getDataLayout().getIntPtrType(Call.getContext());
        return Number == Unlimited ? Constant::getAllOnesValue(Size)
                                   : Writer.CreateZExtOrTrunc(argument(Number), Size);
    }

    /// A constant goes on the right, unless the two sides have different parts to play.
    void log(sp_bytes_kind Kind, Value *Left, Value *Right, Value *Limit) {
        StringRef Unused;
        if (Kind != SP_BYTES_SEARCH && Kind != SP_BYTES_ANY && constantBytes(Left, Unused))
            std::swap(Left, Right);
        unsigned Flags = constantBytes(Right, Unused) ? SP_COMPARE_CONSTANT : 0;
        Writer.call(Hook::CompareBytes, {Writer.getInt32(Kind | Flags), Writer.asBytes(Left),
                                         Writer.asBytes(Right), Limit});
    }

    void logSearch(Value *Text, StringRef Sought, Value *Limit) {
        Constant *Bytes = ConstantDataArray::getString(Call.getContext(), Sought);
        log(SP_BYTES_SEARCH, Text, Writer.Output.addConstant(Bytes, "__sp_sought"), Limit);
    }

    void hookKnown(const ByteComparer &Comparer) {
        gatherArguments(Call, &Comparer, Constants);
        Value *Left = argument(Comparer.Left), *Right = argument(Comparer.Right);
        Value *Limit = limit(Comparer.Limit);
        StringRef Name = Comparer.Name, Text;
        if (Name == "memmem") {
            // Logged as a compare with the start of the haystack, which may be the shorter.
            Limit = Writer.CreateBinaryIntrinsic(Intrinsic::umin, Limit, limit(1));
        } else if (isDigit(Name.front())) {
            if (Comparer.Kind == SP_BYTES_SEARCH && !constantText(Right, Text))
                return;
            PointerType *Pointer = bytePointerType(Call.getContext());
            Left = Writer.loadAt(Pointer, Writer.asBytes(Left), 0);
            if (Name.contains("RKS"))
                Right = Writer.loadAt(Pointer, Writer.asBytes(Right), 0);
        } else if (Comparer.Kind <= SP_BYTES_STRING && !constantBytes(Left, Text) &&
                   !constantBytes(Right, Text) && Left->getType() == Right->getType()) {
            return hookCheck(Comparer, Left, Right, Limit);
        }
        log(Comparer.Kind, Left, Right, Limit);
    }

    void hookCheck(const ByteComparer &Comparer, Value *Left, Value *Right, Value *Limit) {
        Writer.call(Hook::CheckBytes, {Writer.getInt32(Comparer.Kind), Writer.asBytes(Left),
                                       Writer.asBytes(Right), Limit});
        Call.setArgOperand(Comparer.Right, Writer.unlessForgiven(Left, Right));
    }

    /// Only the runtime can tell where it leads.
    void hookIndirect() {
        bool HasLimit =
            hasArguments(Call, {Type::PointerTyID, Type::PointerTyID, Type::IntegerTyID});
        if (!hasArguments(Call, {Type::PointerTyID, Type::PointerTyID}) ||
            Call.arg_size() != 2U + HasLimit || Call.getType()->isVoidTy())
            return;
        Writer.call(Hook::CompareThrough,
                    {Writer.asBytes(Call.getCalledOperand()), Writer.asBytes(argument(0)),
                     Writer.asBytes(argument(1)), limit(HasLimit ? 2 : Unlimited)});
        gatherArguments(Call, nullptr, Constants);
    }

    /// Either a known byte is sought in a text, or a byte of a text in a known set.
    void hookByteSearch(Value *Limit) {
        StringRef Set;
        if (const auto *Byte = dyn_cast<ConstantInt>(argument(1))) {
            if (!Byte->isZero())
                logSearch(argument(0), std::string(1, char(Byte->getZExtValue())), Limit);
        } else if (constantText(argument(0), Set) && !Set.empty()) {
            SmallVector<uint64_t, 16> Cases{Set.size(), 1};
            Cases.append(Set.bytes_begin(), Set.bytes_end());
            Constant *List = ConstantDataArray::get(Call.getContext(), Cases);
            Writer.call(Hook::CompareCases, {Writer.CreateAnd(Writer.widen(argument(1)), UINT8_MAX),
                                             Writer.Output.addConstant(List, "__sp_cases")});
        }
    }

    /// libc's splitting and converting, as a search for something that would do. Returns whether
    /// the call is one of those.
    bool hookReader() {
        StringRef Name = Call.getCalledFunction()->getName(), Format;
        for (StringRef Prefix : {"__isoc99_", "__isoc23_", "__"})
            Name.consume_front(Prefix);
        auto IsOneOf = [&](std::initializer_list<StringRef> Names) {
            return is_contained(Names, Name);
        };
        constexpr Type::TypeID Pointer = Type::PointerTyID, Integer = Type::IntegerTyID;
        if (IsOneOf({"strchr", "strrchr", "strchrnul"}) && hasArguments(Call, {Pointer, Integer})) {
            hookByteSearch(limit(Unlimited));
        } else if (IsOneOf({"memchr", "memrchr"}) &&
                   hasArguments(Call, {Pointer, Integer, Integer})) {
            hookByteSearch(limit(2));
        } else if (IsOneOf({"atoi", "atol", "atoll", "atof", "strtol", "strtoll", "strtoul",
                            "strtoull", "strtoimax", "strtoumax", "strtod", "strtof", "strtold"})) {
            // With two digits, the value shows the base.
            logSearch(argument(0), "11", limit(Unlimited));
        } else if (Name == "sscanf" && hasArguments(Call, {Pointer, Pointer}) &&
                   constantText(argument(1), Format)) {
            Constants.addConstant(exampleOf(Format));
            logSearch(argument(0), exampleOf(Format), limit(Unlimited));
        } else if (Name == "fscanf" && hasArguments(Call, {Pointer, Pointer}) &&
                   constantText(argument(1), Format)) {
            Constants.addConstant(exampleOf(Format));
        } else if (IsOneOf({"fgets", "fgets_unlocked", "fgets_chk"}) && isa<CallInst>(Call) &&
                   !Call.isMustTailCall() && Call.getType()->isPointerTy()) {
            Writer.SetInsertPoint(Call.getNextNode());
            logSearch(&Call, "\n", limit(Unlimited));
        } else {
            return false;
        }
        return true;
    }

    /// The loop in a program's own strcmp() is one place for all its callers, and logs few of them.
    void hookGuess() {
        SmallVector<Value *, 2> Pointers;
        for (Value *Given : Call.args())
            if (Given->getType()->isPointerTy())
                Pointers.push_back(Given);
        if (Pointers.size() != 2 || !Call.getType()->isIntegerTy() ||
            any_of(Pointers, [](Value *P) { return P->getType()->getPointerAddressSpace(); }) ||
            !nameHasOneOf(Call, {"cmp", "compare", "equal", "streq", "match", "with", "prefix"}))
            return;
        // With no constant to show that it takes strings, the name must say so.
        StringRef Text;
        size_t Known = count_if(Pointers, [&](Value *P) { return constantText(P, Text); });
        bool AreVariable = none_of(Pointers, [&](Value *P) { return constantBytes(P, Text); });
        if (Known == 1 || (AreVariable && Call.arg_size() == 2 && nameHasOneOf(Call, {"str"})))
            log(SP_BYTES_GUESS, Pointers[0], Pointers[1], limit(Unlimited));
    }

    CallBase &Call;
    Table &Constants;
    HookWriter &Writer;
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

void hookComparer(CallBase &Call, Table &Constants, HookWriter &Writer) {
    ComparerHooker(Call, Constants, Writer).hook();
}

} // namespace sp
