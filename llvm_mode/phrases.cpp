#include "llvm_mode/phrases.h"

#include "llvm_mode/table.h"
#include "llvm_mode/writes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/xxhash.h"

namespace sp {

/// A value that is tested, and where it comes from.
struct Phrases::Operand {
    std::string Text = "a value";
    sp_subject Kind = SP_SUBJECT_OTHER;
    uint64_t Origin = 0, Mask = UINT64_MAX;
    std::string OriginName;
    const DIType *Type = nullptr;
    const CallBase *Call = nullptr; ///< Whose result it is.
    bool IsCompound = false;

    static Operand of(const Slot &Variable) {
        const Label &Name = Variable.Names.front();
        Operand Named;
        Named.Text = Named.OriginName = Name.Name;
        Named.Type = Variable.Type;
        if (Variable.Names.size() > 1)
            Named.Text = Name.Name.substr(0, Name.Name.rfind('[')) + "[]";
        else if (isLasting(Name))
            Named.Kind = SP_SUBJECT_VARIABLE, Named.Origin = idOfName(Name);
        return Named;
    }

    std::string inBrackets() const { return IsCompound ? "(" + Text + ")" : Text; }
};

namespace {

using namespace PatternMatch;

constexpr unsigned PhraseDepth = 4, NamedCases = 3;
/// Instructions or uses that are searched for one value, so that a huge function takes linear time.
constexpr unsigned SightLimit = 128;

Value *withoutConversions(Value *V) {
    for (Value *Inner = nullptr;; V = Inner)
        if (auto *Cast = dyn_cast<CastInst>(V))
            Inner = Cast->getOperand(0);
        else if (!match(V, m_Intrinsic<Intrinsic::expect>(m_Value(Inner))))
            return V;
}

std::string numeral(const APInt &Value, const DIType *Type = nullptr, bool IsMask = false) {
    if (Value.getBitWidth() > 64)
        return toString(Value, 10, true);
    if (const DICompositeType *Enum = asEnum(Type))
        for (const DINode *Element : Enum->getElements())
            if (cast<DIEnumerator>(Element)->getValue().sextOrTrunc(Value.getBitWidth()) == Value)
                return cast<DIEnumerator>(Element)->getName().str();
    int64_t Signed = Value.getBitWidth() < 32 ? Value.getZExtValue() : Value.getSExtValue();
    bool IsSmall = IsMask ? Value.ult(10) : Signed > -0x10000 && Signed < 0x10000;
    return IsSmall ? std::to_string(Signed) : "0x" + utohexstr(Value.getZExtValue(), true);
}

/// The last value that a local was given, if that is plain to see.
Value *valueLastStored(LoadInst &Load) {
    auto *Local = dyn_cast<AllocaInst>(Load.getPointerOperand());
    if (!Local)
        return nullptr;
    Instruction *I = Load.getPrevNode();
    for (unsigned Seen = 0; I && Seen < SightLimit; I = I->getPrevNode(), Seen++)
        if (auto *Store = dyn_cast<StoreInst>(I); Store && Store->getPointerOperand() == Local)
            return Store->getValueOperand();
    if (Local->hasNUsesOrMore(SightLimit))
        return nullptr;
    Value *Only = nullptr;
    for (User *U : Local->users()) {
        auto *Store = dyn_cast<StoreInst>(U);
        if (Store ? Only || Store->getValueOperand() == Local
                  : isa<CallBase>(U) && !isa<IntrinsicInst>(U))
            return nullptr;
        Only = Store ? Store->getValueOperand() : Only;
    }
    return Only;
}

uint64_t parameterId(const Function &F, unsigned Number) {
    return symbolOf(F) + Number + 1;
}

/// The id of the parameter that a value is, if the function has not changed it; or 0.
uint64_t parameterRead(Value *V) {
    auto *Load = dyn_cast<LoadInst>(V);
    auto *Parameter = dyn_cast_or_null<Argument>(Load ? valueLastStored(*Load) : nullptr);
    return Parameter ? parameterId(*Parameter->getParent(), Parameter->getArgNo()) : 0;
}

sp_source_store storeOf(uint64_t Variable, Value *Assigned, const DebugLoc &At) {
    sp_source_store Record{Variable, 0, SP_STORED_OTHER, At.getLine()};
    Assigned = withoutConversions(Assigned);
    const APInt *Number = nullptr;
    if (match(Assigned, m_APInt(Number)) || isa<ConstantPointerNull>(Assigned))
        Record.stored = SP_STORED_CONSTANT;
    // An `and` with most bits set clears some, and sets none.
    else if (match(Assigned, m_Or(m_Value(), m_APInt(Number))) ||
             match(Assigned, m_And(m_Value(), m_Negative())))
        Record.stored = SP_STORED_BITS;
    else if ((Record.value = int64_t(parameterRead(Assigned))))
        Record.stored = SP_STORED_PARAMETER;
    Record.value = Number ? Number->sextOrTrunc(64).getSExtValue() : Record.value;
    return Record;
}

StringRef signOf(unsigned Opcode) {
    static constexpr std::pair<unsigned, const char *> Signs[] = {
        {Instruction::Add, "+"},   {Instruction::Sub, "-"},  {Instruction::Mul, "*"},
        {Instruction::UDiv, "/"},  {Instruction::SDiv, "/"}, {Instruction::URem, "%"},
        {Instruction::SRem, "%"},  {Instruction::And, "&"},  {Instruction::Or, "|"},
        {Instruction::Xor, "^"},   {Instruction::Shl, "<<"}, {Instruction::LShr, ">>"},
        {Instruction::AShr, ">>"}, {Instruction::FAdd, "+"}, {Instruction::FSub, "-"},
        {Instruction::FMul, "*"},  {Instruction::FDiv, "/"}};
    for (auto [Known, Sign] : Signs)
        if (Known == Opcode)
            return Sign;
    return "?";
}

/// What the left operand is if the predicate holds.
std::string relation(CmpInst::Predicate Predicate, const std::string &Right, bool IsConstant) {
    if (CmpInst::isFPPredicate(Predicate))
        Predicate = CmpInst::Predicate(Predicate & CmpInst::FCMP_ORD);
    else if (!ICmpInst::isEquality(Predicate))
        Predicate = ICmpInst::getUnsignedPredicate(Predicate);
    auto Is = [&](CmpInst::Predicate Integer, CmpInst::Predicate Real) {
        return Predicate == Integer || Predicate == Real;
    };
    return Is(CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ)    ? (IsConstant ? "" : "equal to ") + Right
           : Is(CmpInst::ICMP_ULT, CmpInst::FCMP_OLT) ? "less than " + Right
           : Is(CmpInst::ICMP_UGT, CmpInst::FCMP_OGT) ? "more than " + Right
           : Is(CmpInst::ICMP_ULE, CmpInst::FCMP_OLE) ? "at most " + Right
           : Is(CmpInst::ICMP_UGE, CmpInst::FCMP_OGE) ? "at least " + Right
                                                      : "other than " + Right;
}

/// Looks through `!` and conversions to the innermost truth value, and counts the negations.
Value *innermostTruth(Value *Condition, bool &IsNegated) {
    for (;;) {
        Value *Inner = nullptr;
        auto *Compare = dyn_cast<ICmpInst>(Condition);
        if (match(Condition, m_Not(m_Value(Inner)))) {
            IsNegated = !IsNegated;
        } else if (Compare && Compare->isEquality() && match(Compare->getOperand(1), m_Zero()) &&
                   (Inner = withoutConversions(Compare->getOperand(0)))
                       ->getType()
                       ->isIntegerTy(1)) {
            IsNegated ^= Compare->getPredicate() == CmpInst::ICMP_EQ;
        } else {
            return Condition;
        }
        Condition = Inner;
    }
}

} // namespace

uint64_t symbolOf(const GlobalValue &Global) {
    StringRef Unit =
        Global.hasLocalLinkage() ? Global.getParent()->getSourceFileName() : StringRef();
    return xxHash64((Unit + "\n" + Global.getName()).str());
}

std::string sourceNameOf(const GlobalValue &Global) {
    const auto *F = dyn_cast<Function>(&Global);
    if (F && F->getSubprogram() && !F->getSubprogram()->getName().empty())
        return qualifiedName(F->getSubprogram());
    std::string Name = demangle(Global.getName().ltrim('\1').str());
    return F ? Name.substr(0, Name.find_first_of("(<[", 1)) : Name;
}

std::optional<Slot> Phrases::variableAt(Value *Address, Type *Accessed) const {
    std::optional<Slot> S = Memory.slotAccessed(Address, Accessed);
    if (!S && Accessed->isPointerTy())
        S = Pointers.cursorAt(Address);
    return S && isNamed(*S) ? S : std::nullopt;
}

std::optional<Slot> Phrases::bitFieldRead(Value *V) const {
    Value *Unit = V, *Inner = nullptr;
    const APInt *Mask = nullptr, *Shift = nullptr;
    if (match(Unit, m_And(m_Value(Inner), m_APInt(Mask))))
        Unit = Inner;
    if (match(Unit, m_LShr(m_Value(Inner), m_APInt(Shift))))
        Unit = Inner;
    auto *Load = dyn_cast<LoadInst>(Unit);
    if (!Load || Unit == V || (Mask && !Mask->isMask()))
        return std::nullopt;
    uint64_t Offset = Shift ? Shift->getLimitedValue(INT32_MAX) : 0;
    uint64_t Width = Mask ? Mask->getActiveBits() : V->getType()->getScalarSizeInBits() - Offset;
    std::optional<Slot> S = Memory.exactSlot(Pointers.locate(Load->getPointerOperand()),
                                             Load->getType(), int64_t(Offset), Width);
    return S && isNamed(*S) ? S : std::nullopt;
}

Phrases::Operand Phrases::describeLoad(LoadInst &Load, unsigned Depth) const {
    Value *Address = Load.getPointerOperand();
    if (Value *Stored = valueLastStored(Load))
        if (Operand Source = describe(Stored, Depth + 1);
            Source.Kind == SP_SUBJECT_VARIABLE || Source.Kind == SP_SUBJECT_RESULT)
            return Source;
    if (std::optional<Slot> S = variableAt(Address, Load.getType())) {
        Operand Named = Operand::of(*S);
        if (uint64_t Id = parameterRead(&Load))
            Named.Kind = SP_SUBJECT_PARAMETER, Named.Origin = Id;
        return Named;
    }
    Operand Element;
    Value *Base = stripAddressCasts(Address);
    if (auto *Step = dyn_cast<GetElementPtrInst>(Base); Step && Step->getNumIndices() == 1)
        Element.Text = describe(Step->getPointerOperand(), Depth + 1).inBrackets() + "[" +
                       describe(Step->getOperand(1), Depth + 1).Text + "]";
    else if (isa<LoadInst>(Base))
        Element.Text = "*" + describe(Base, Depth + 1).inBrackets();
    else if (std::optional<Slot> S = Memory.anyElement(Address, Load.getType()))
        Element.Text = S->Names.front().Name;
    return Element;
}

Phrases::Operand Phrases::describeCall(CallBase &Call, unsigned Depth) const {
    Operand Result;
    auto *Callee = dyn_cast<GlobalValue>(Call.getCalledOperand()->stripPointerCasts());
    Result.OriginName =
        Callee ? sourceNameOf(*Callee) : describe(Call.getCalledOperand(), Depth + 1).inBrackets();
    Result.Text = Result.OriginName += "()";
    Result.Kind = SP_SUBJECT_RESULT;
    Result.Origin = Callee ? symbolOf(*Callee) : 0;
    Result.Call = &Call;
    const auto *F = dyn_cast_or_null<Function>(Callee);
    const DISubroutineType *Signature =
        F && F->getSubprogram() ? F->getSubprogram()->getType() : nullptr;
    if (Signature && Signature->getTypeArray().size())
        Result.Type = Signature->getTypeArray()[0];
    return Result;
}

Phrases::Operand Phrases::describeArithmetic(BinaryOperator &Step, unsigned Depth) const {
    Operand Left = describe(Step.getOperand(0), Depth + 1);
    const APInt *Mask = nullptr;
    bool IsMasked = match(&Step, m_And(m_Value(), m_APInt(Mask))) && Mask->getBitWidth() <= 64;
    Operand Whole = IsMasked ? Left : Operand();
    Whole.Text = Left.inBrackets() + " " + signOf(Step.getOpcode()).str() + " " +
                 (IsMasked ? numeral(*Mask, nullptr, true)
                           : describe(Step.getOperand(1), Depth + 1).inBrackets());
    Whole.Mask &= IsMasked ? Mask->getZExtValue() : UINT64_MAX;
    Whole.IsCompound = true;
    return Whole;
}

Phrases::Operand Phrases::describe(Value *V, unsigned Depth) const {
    V = withoutConversions(V);
    Operand Plain;
    if (Depth > PhraseDepth)
        Plain.Text = "...";
    else if (auto *Integer = dyn_cast<ConstantInt>(V))
        Plain.Text = numeral(Integer->getValue());
    else if (isa<ConstantPointerNull>(V))
        Plain.Text = "NULL";
    else if (auto *Real = dyn_cast<ConstantFP>(V)) {
        SmallString<16> Digits;
        Real->getValueAPF().toString(Digits);
        Plain.Text = Digits.str().str();
    } else if (auto *Global = dyn_cast<GlobalValue>(V->stripPointerCasts()))
        Plain.Text = sourceNameOf(*Global);
    else if (std::optional<Slot> Field = bitFieldRead(V))
        return Operand::of(*Field);
    else if (auto *Load = dyn_cast<LoadInst>(V))
        return describeLoad(*Load, Depth);
    else if (auto *Step = dyn_cast<BinaryOperator>(V))
        return describeArithmetic(*Step, Depth);
    else if (isa<CallBase>(V) && !isa<IntrinsicInst>(V))
        return describeCall(*cast<CallBase>(V), Depth);
    else if (V->getType()->isIntegerTy(1))
        Plain.Text = "the condition";
    return Plain;
}

Phrases::Operand Phrases::addBranch(BranchInst &Branch,
                                    function_ref<unsigned(BasicBlock *)> NumberOf,
                                    SourceBlock &Block) const {
    bool IsNegated = false;
    Value *Truth = innermostTruth(Branch.getCondition(), IsNegated), *Left = Truth;
    Value *Right = ConstantInt::getFalse(Branch.getContext());
    CmpInst::Predicate Predicate = CmpInst::ICMP_NE;
    auto *Compare = dyn_cast<CmpInst>(Truth);
    if (Compare) {
        bool IsSwapped = isa<Constant>(Compare->getOperand(0));
        Left = Compare->getOperand(IsSwapped), Right = Compare->getOperand(!IsSwapped);
        Predicate = IsSwapped ? Compare->getSwappedPredicate() : Compare->getPredicate();
        Map.markDecisive(Compare->getDebugLoc());
    }
    Operand Subject = describe(Left);
    const auto *Integer = dyn_cast<ConstantInt>(Right);
    bool IsKnown = (Integer && Integer->getBitWidth() <= 64) || isa<ConstantPointerNull>(Right);
    std::string Other = Integer ? numeral(Integer->getValue(), Subject.Type) : describe(Right).Text;
    for (unsigned Side : {0, 1}) {
        bool Holds = (Side == 0) != IsNegated;
        CmpInst::Predicate Needed = Holds ? Predicate : CmpInst::getInversePredicate(Predicate);
        sp_source_successor Next{};
        Next.block = NumberOf(Branch.getSuccessor(Side));
        Next.outcome = Map.Text.add(Compare ? relation(Needed, Other, isa<Constant>(Right))
                                    : Holds ? "true"
                                            : "false");
        if (IsKnown && ICmpInst::isEquality(Needed)) {
            Next.wish = Needed == CmpInst::ICMP_EQ ? SP_WISH_EQUAL : SP_WISH_DIFFERENT;
            Next.value = Integer ? Integer->getSExtValue() : 0;
        } else if (Needed == CmpInst::ICMP_EQ) {
            Next.wish = SP_WISH_MATCH;
        }
        Block.Successors.push_back(Next);
    }
    return Subject;
}

Phrases::Operand Phrases::addSwitch(SwitchInst &Switch,
                                    function_ref<unsigned(BasicBlock *)> NumberOf,
                                    SourceBlock &Block) const {
    Operand Subject = describe(Switch.getCondition());
    Map.markDecisive(Switch.getDebugLoc());
    Block.Default = NumberOf(Switch.getDefaultDest());
    MapVector<unsigned, SmallVector<const APInt *, 2>> Values;
    for (const auto &Case : Switch.cases()) {
        unsigned Number = NumberOf(Case.getCaseSuccessor());
        Block.Cases.push_back({Case.getCaseValue()->getValue(), Number});
        if (Number != Block.Default)
            Values[Number].push_back(&Case.getCaseValue()->getValue());
    }
    for (const auto &[Number, All] : Values) {
        std::string Outcome;
        for (size_t I = 0; I < All.size() && I < NamedCases; I++)
            Outcome += (I ? " or " : "") + numeral(*All[I], Subject.Type);
        Block.Successors.push_back(
            {Number, Map.Text.add(Outcome + (All.size() > NamedCases ? " or the like" : "")),
             All.front()->sextOrTrunc(64).getSExtValue(),
             All.size() == 1 ? SP_WISH_EQUAL : SP_WISH_OTHER, 0});
    }
    Block.Successors.push_back(
        {Block.Default, Map.Text.add("a value without a case"), 0, SP_WISH_OTHER, 0});
    return Subject;
}

void Phrases::addTest(Instruction &Terminator, function_ref<unsigned(BasicBlock *)> NumberOf,
                      SourceBlock &Block) const {
    auto *Branch = dyn_cast<BranchInst>(&Terminator);
    Operand Subject = Branch ? addBranch(*Branch, NumberOf, Block)
                             : addSwitch(cast<SwitchInst>(Terminator), NumberOf, Block);
    if (Subject.Call &&
        Map.blockAt(Subject.Call->getDebugLoc()) == NumberOf(Terminator.getParent()))
        Map.markDecisive(Subject.Call->getDebugLoc());
    // In a condition of several lines, a branch has the place of the whole or of the next `&&`.
    const auto *Condition = dyn_cast<Instruction>(Terminator.getOperand(0));
    const DILocation *At =
        Condition && Condition->getDebugLoc() && Condition->getDebugLoc().getLine()
            ? Condition->getDebugLoc()
            : Terminator.getDebugLoc();
    sp_source_line Line{};
    if (At)
        Line = {Map.Text.addPath(At->getFile()), At->getLine()};
    Block.Test = {Subject.Origin,
                  Subject.Mask,
                  Line,
                  Map.Text.add(Subject.Text),
                  Map.Text.add(Subject.OriginName),
                  Subject.Kind,
                  0};
}

void Phrases::addStore(StoreInst &Store, SourceBlock &Block) const {
    Value *Address = Store.getPointerOperand(), *Assigned = Store.getValueOperand();
    if (isa<AllocaInst>(Address) || !Store.getDebugLoc())
        return;
    std::optional<Slot> S = variableAt(Address, Assigned->getType());
    if (std::optional<BitField> Field = S ? std::nullopt : bitFieldOf(Store)) {
        S = Memory.exactSlot(Pointers.locate(Address), Assigned->getType(), Field->Offset,
                             Field->Width);
        Assigned = Field->Assigned ? Field->Assigned : Constant::getNullValue(Assigned->getType());
    }
    if (!S || S->Names.size() > 1 || !isNamed(*S) || !isLasting(S->Names.front()))
        return;
    Block.Stores.push_back(storeOf(idOfName(S->Names.front()), Assigned, Store.getDebugLoc()));
}

void Phrases::addArguments(CallBase &Call, SourceBlock &Block) {
    const Function *Callee = Call.getCalledFunction();
    if (!Callee || Callee->isIntrinsic() || !Call.getDebugLoc())
        return;
    for (unsigned I = 0; I < Callee->arg_size(); I++) {
        Value *Passed = Call.getArgOperand(I);
        sp_source_store Record = storeOf(parameterId(*Callee, I), Passed, Call.getDebugLoc());
        if (Passed->getType()->isIntegerTy() && Record.stored != SP_STORED_OTHER)
            Block.Stores.push_back(Record);
    }
}

} // namespace sp
