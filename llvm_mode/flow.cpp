#include "llvm_mode/flow.h"

#include "llvm_mode/places.h"
#include "llvm_mode/selection.h"
#include "llvm_mode/sizes.h"
#include "llvm_mode/writes.h"

namespace sp {
namespace {

/// These bound the compile time. Beyond them, evidence is only missed.
constexpr size_t TracedValueLimit = 512;
constexpr unsigned TracedCallLimit = 4;

SmallVector<CallBase *, 4> callsOf(Function &F) {
    SmallVector<CallBase *, 4> Calls;
    for (User *U : F.users())
        if (auto *Call = dyn_cast<CallBase>(U); Call && Call->getCalledFunction() == &F)
            Calls.push_back(Call);
    return Calls;
}

/// A local that is given other values too, constants aside, is a variable in its own right.
bool isOnlyACopy(const AllocaInst &Local) {
    return count_if(Local.users(), [](const User *U) {
               return isa<StoreInst>(U) && !isa<Constant>(U->getOperand(0));
           }) <= 1;
}

bool isCalledOnceLoaded(const Value &Address, unsigned Depth = 3) {
    return Depth && any_of(Address.uses(), [&](const Use &U) {
               if (const auto *Call = dyn_cast<CallBase>(U.getUser()))
                   return isa<LoadInst>(Address) && Call->isCallee(&U);
               return (isa<GetElementPtrInst>(U.getUser()) || isa<LoadInst>(U.getUser())) &&
                      isCalledOnceLoaded(*U.getUser(), Depth - 1);
           });
}

/// Whether `Element` is the address of an entry in a constant table, or in one of functions.
bool isTableEntry(const Value &Element, Value *Array) {
    for (CallBase *Row; (Row = dyn_cast<CallBase>(Array)) && standardCallee(*Row) == "operator[]";)
        Array = Row->getArgOperand(0);
    const auto *Global = dyn_cast<GlobalVariable>(getUnderlyingObject(Array));
    return (Global && Global->isConstant()) || isCalledOnceLoaded(Element);
}

Likeness likenessAfter(const Instruction &Operation) {
    bool WithConstant = any_of(Operation.operands(), [](Value *V) { return isa<ConstantData>(V); });
    switch (opcodeOf(&Operation)) {
    case Instruction::And:
    case Instruction::LShr:
    case Instruction::AShr:
    case Instruction::Shl:
        return WithConstant ? Likeness::Same : Likeness::Computed;
    case Instruction::Xor: // Of one bit, it is `!`.
        return WithConstant && Operation.getType()->isIntegerTy(1) ? Likeness::Same
                                                                   : Likeness::Computed;
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::URem:
    case Instruction::SRem:
        return Likeness::Scaled;
    case Instruction::Call:
        return cast<CallInst>(Operation).getIntrinsicID() == Intrinsic::expect ? Likeness::Same
                                                                               : Likeness::Computed;
    default:
        return isa<BinaryOperator>(Operation) ? Likeness::Computed : Likeness::Same;
    }
}

} // namespace

/// One search forwards, within one function.
class Flow::Trace {
  public:
    Trace(Flow &Whole, const User *Ignored) : Whole(Whole), Ignored(Ignored) {}

    Uses from(Value &Start, Likeness Like) {
        reach(Start, Like);
        for (size_t I = 0; I < Reached.size() && I < TracedValueLimit; I++) {
            auto [V, Rank] = Reached[I];
            for (Use &U : V->uses())
                if (U.getUser() != Ignored && isa<Instruction>(U.getUser()))
                    follow(U, Likeness(Rank));
        }
        return std::move(Found);
    }

    static void merge(Uses &Sum, const Uses &More) {
        Sum.Tests.insert(More.Tests.begin(), More.Tests.end());
        Sum.Sizes |= More.Sizes;
    }

  private:
    void reach(Value &V, Likeness Like) { Reached.insert({&V, unsigned(Like)}); }

    void follow(Use &U, Likeness Like) {
        auto &I = *cast<Instruction>(U.getUser());
        bool IsChoice = isa<BranchInst>(I) || isa<SwitchInst>(I) ||
                        (isa<SelectInst>(I) && U.getOperandNo() == 0);
        if (isSizeOperand(U)) {
            Found.Sizes = true;
        } else if (IsChoice || isa<CmpInst>(I)) {
            bool WithConstant = IsChoice || isa<Constant>(I.getOperand(1 - U.getOperandNo()));
            if (Like == Likeness::Same && WithConstant && !I.hasMetadata("nosanitize"))
                Found.Tests.insert(&I);
        } else if (auto *Element = dyn_cast<GetElementPtrInst>(&I)) {
            if (U.getOperandNo() && Like != Likeness::Computed &&
                isTableEntry(I, Element->getPointerOperand()))
                Found.Tests.insert(&I);
        } else if (isa<StoreInst>(I)) {
            if (auto *Local = dyn_cast<AllocaInst>(I.getOperand(1)); Local && !U.getOperandNo())
                followLocal(*Local, isOnlyACopy(*Local) ? Like : Likeness::Computed);
        } else if (isa<ReturnInst>(I)) {
            Found.Returned = std::min(Like, Found.Returned.value_or(Like));
        } else if (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) {
            followCall(cast<CallBase>(I), U, Like);
        } else if (!isa<LoadInst>(I) && !I.getType()->isVoidTy()) {
            reach(I, std::max(Like, likenessAfter(I)));
        }
    }

    void followLocal(AllocaInst &Local, Likeness Like) {
        for (User *U : Local.users()) {
            auto *Call = dyn_cast<CallBase>(U);
            if (isa<LoadInst>(U))
                reach(*U, Like);
            else if (Call && choosesAmongReferences(*Call))
                for (User *Chosen : Call->users())
                    if (isa<LoadInst>(Chosen))
                        reach(*Chosen, Likeness::Computed);
        }
    }

    void followCall(CallBase &Call, Use &U, Likeness Like) {
        Function *Callee = Call.getCalledFunction();
        if (Call.isCallee(&U) && Like == Likeness::Same)
            Found.Tests.insert(&Call);
        if (!Callee || U.getOperandNo() >= Callee->arg_size())
            return;
        if (isStandardLibrary(*Callee)) {
            StringRef Name = standardCallee(Call);
            if ((Name == "operator[]" || Name == "at") && U.getOperandNo() == 1 &&
                Like != Likeness::Computed && isTableEntry(Call, Call.getArgOperand(0)))
                Found.Tests.insert(&Call);
        } else if (!Callee->isDeclaration()) {
            const Uses &Within = Whole.summaryOf(*Callee->getArg(U.getOperandNo()), Like);
            merge(Found, Within);
            if (Within.Returned)
                reach(Call, *Within.Returned);
        } else if (Call.getType() == U->getType() && Call.arg_size() == 1) {
            reach(Call, Likeness::Computed); // A conversion, such as ntohl.
        }
    }

    Flow &Whole;
    const User *Ignored;
    SmallSetVector<std::pair<Value *, unsigned>, 16> Reached;
    Uses Found;
};

Uses Flow::usesOf(Value &V, Likeness Like, const User *Ignored) {
    Uses Found = Trace(*this, Ignored).from(V, Like);
    if (Found.Returned) {
        Function &Getter = *cast<Instruction>(V).getFunction();
        const Uses &InCallers = summaryOf(Getter, *Found.Returned);
        Trace::merge(Found, InCallers);
        Found.Getters = InCallers.Getters;
        if (Found.Returned == Likeness::Same)
            Found.Getters.insert(&Getter);
    }
    return Found;
}

const Uses &Flow::summaryOf(Value &ParameterOrFunction, Likeness Like) {
    static const Uses Nothing;
    if (CallDepth == TracedCallLimit)
        return Nothing;
    // The entry stays empty while it is worked out, which ends a recursion.
    auto [Entry, IsNew] = Summaries.try_emplace({&ParameterOrFunction, Like});
    if (!IsNew)
        return Entry->second;
    Uses Found;
    CallDepth++;
    if (auto *F = dyn_cast<Function>(&ParameterOrFunction)) {
        for (CallBase *Call : callsOf(*F)) {
            Uses InCaller = usesOf(*Call, Like);
            Trace::merge(Found, InCaller);
            Found.Getters.insert(InCaller.Getters.begin(), InCaller.Getters.end());
        }
    } else {
        Found = Trace(*this, nullptr).from(ParameterOrFunction, Like);
    }
    CallDepth--;
    return Entry->second = std::move(Found);
}

Origins originsOf(Value &V, Instruction &Place) {
    Origins Found;
    SmallSetVector<std::pair<Value *, Instruction *>, 8> Reached;
    Reached.insert({&V, &Place});
    for (size_t I = 0; I < Reached.size() && I < TracedValueLimit; I++) {
        auto [Operand, At] = Reached[I];
        Value *Source = stripConversions(Operand);
        auto *Load = dyn_cast<LoadInst>(Source);
        if (auto *Given = dyn_cast<Constant>(Source)) {
            Found.Constants.emplace_back(At, Given->stripPointerCasts());
        } else if (auto *Parameter = dyn_cast<Argument>(Source)) {
            Found.Parameters.push_back(Parameter);
            for (CallBase *Call : callsOf(*Parameter->getParent()))
                Reached.insert({Call->getArgOperand(Parameter->getArgNo()), Call});
        } else if (isa<PHINode>(Source) || isa<SelectInst>(Source)) {
            for (Value *Choice :
                 drop_begin(cast<User>(Source)->operands(), isa<SelectInst>(Source)))
                Reached.insert({Choice, At});
        } else if (auto *Local = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
                   Local && isOnlyACopy(*Local)) {
            for (User *U : Local->users())
                if (auto *Store = dyn_cast<StoreInst>(U); Store && Store->getOperand(1) == Local)
                    Reached.insert({Store->getValueOperand(), Store});
        } else if (At->getFunction() == Place.getFunction()) {
            Found.MayBeComputed = true;
        }
    }
    return Found;
}

bool choosesAmongReferences(const CallBase &Call) {
    StringRef Name = standardCallee(Call);
    return Name == "min" || Name == "max" || Name == "clamp";
}

} // namespace sp
