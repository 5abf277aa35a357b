#include "llvm_mode/places.h"

#include "llvm_mode/debug_types.h"
#include "llvm_mode/selection.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Operator.h"

namespace sp {
namespace {

constexpr unsigned PointerChainLimit = 8;
constexpr unsigned TargetLimit = 4;
/// Of an array whose length is unknown, such as a vector, the first few elements have names.
constexpr unsigned OpenArrayNames = 8;

const DISubprogram *sourceOfCallee(const CallBase &Call) {
    const Function *Callee = Call.getCalledFunction();
    return Callee ? Callee->getSubprogram() : nullptr;
}

const DIType *resultOf(const DISubprogram *Source) {
    const DISubroutineType *Signature = Source ? Source->getType() : nullptr;
    return Signature && Signature->getTypeArray().size() ? Signature->getTypeArray()[0] : nullptr;
}

bool isSubscript(const CallBase &Call) {
    StringRef Name = standardCallee(Call);
    return (Name == "operator[]" || Name == "at") && Call.arg_size() == 2 &&
           Call.getArgOperand(1)->getType()->isIntegerTy();
}

bool isArraySubscript(const CallBase &Call) {
    return isSubscript(Call) && bareName(sourceOfCallee(Call)->getScope()->getName()) == "array";
}

void addSubscript(const CallBase &Call, Place &At) {
    auto Scale = static_cast<int64_t>(sizeInBits(pointeeOf(resultOf(sourceOfCallee(Call)))) / 8);
    if (auto *Index = dyn_cast<ConstantInt>(Call.getArgOperand(1)))
        At.Offset += Index->getSExtValue() * Scale;
    else
        At.Indices.push_back({Call.getArgOperand(1), Scale});
}

/// `*p++ = v` and its like: the pointer is a cursor, and what it points at is data.
bool isStepped(const LoadInst &Pointer) {
    auto StepsIt = [](const User *U) {
        const auto *Load = dyn_cast<LoadInst>(U);
        return Load && any_of(Load->users(), [&](const User *Step) {
                   return isa<GetElementPtrInst>(Step) && any_of(Step->users(), [&](const User *S) {
                              return isa<StoreInst>(S) && S->getOperand(0) == Step &&
                                     S->getOperand(1) == Load->getPointerOperand();
                          });
               });
    };
    const Value *Variable = Pointer.getPointerOperand();
    return isa<AllocaInst>(Variable) ? any_of(Variable->users(), StepsIt) : StepsIt(&Pointer);
}

/// Makes the object that a named pointer points at the root of a place.
void setPointee(const DIType *Pointee, const Label &Pointer, Place &At) {
    At.Type = Pointee;
    bool IsFirst = At.Offset == 0 && At.Indices.empty();
    if (asRecord(withoutArrays(Pointee))) {
        At.Name = Pointer;
        At.NamedElements = At.RecordSize ? 1 : 0;
        if (At.Indices.empty() && At.Offset >= 0 &&
            static_cast<uint64_t>(At.Offset) * 8 < sizeInBits(Pointee))
            At.NamedElements = 0;
    } else if (IsFirst && !asArray(Pointee)) {
        At.Name = Pointer.with("*", "");
    } else {
        // A buffer is most likely if a caller passes it, or its elements are narrow.
        bool IsPassed = Pointer.Kind == SP_VARIABLE_PARAMETER;
        bool IsBuffer = At.Indices.empty() ? IsPassed && isByte(withoutArrays(Pointee))
                                           : IsPassed || sizeInBits(Pointee) < 32;
        At.BufferName = Pointer;
        At.Name = IsBuffer ? Label() : Pointer;
        At.NamedElements = OpenArrayNames;
    }
}

/// Adds the values that a variable is given. Fails if its address is used for more than that.
bool addAssignedValues(Value &Variable, SetVector<Value *> &Values) {
    for (User *U : Variable.users()) {
        auto *Store = dyn_cast<StoreInst>(U);
        auto *I = dyn_cast<Instruction>(U);
        if (Store && Store->getValueOperand() != &Variable)
            Values.insert(stripAddressCasts(Store->getValueOperand()));
        else if (!I || (!isa<LoadInst>(I) && !I->isLifetimeStartOrEnd() &&
                        !(isa<BitCastInst>(I) && onlyUsedByLifetimeMarkers(I))))
            return false;
    }
    return true;
}

/// Adds the values among which a phi or select chooses. Fails if it is neither.
bool addChoices(Value *V, SetVector<Value *> &Values) {
    if (!isa<PHINode>(V) && !isa<SelectInst>(V))
        return false;
    for (Value *Choice : drop_begin(cast<User>(V)->operands(), isa<SelectInst>(V)))
        Values.insert(stripAddressCasts(Choice));
    return true;
}

/// Whether all that a pointer variable is given comes from globals, by some arithmetic.
bool isMovedWithinGlobals(Value *Variable) {
    SetVector<Value *> Reached;
    auto AddValuesOf = [&](Value *Holder) {
        auto *Global = dyn_cast<GlobalVariable>(Holder);
        bool IsStatic = Global && Global->hasLocalLinkage();
        if (IsStatic)
            Reached.insert(Global->getInitializer());
        return (IsStatic || isa<AllocaInst>(Holder)) && addAssignedValues(*Holder, Reached);
    };
    if (!AddValuesOf(Variable))
        return false;
    bool Moves = false;
    for (size_t I = 0; I < Reached.size(); I++) {
        Value *V = Reached[I];
        auto *Load = dyn_cast<LoadInst>(V);
        if (auto *Step = dyn_cast<GetElementPtrInst>(V)) {
            Moves = true;
            Reached.insert(stripAddressCasts(Step->getPointerOperand()));
        } else if (Load ? !AddValuesOf(Load->getPointerOperand())
                        : !isa<Constant>(V) && !addChoices(V, Reached)) {
            return false;
        }
    }
    return Moves;
}

} // namespace

bool isOurOwnName(StringRef Name) {
    Name = Name.ltrim('\1'); // The mark of a name that was given with __asm__.
    return startsWith(Name, "__sp_") || startsWith(Name, "__afl_");
}

Value *stripAddressCasts(Value *Pointer) {
    for (;;) {
        auto *Call = dyn_cast<IntrinsicInst>(Pointer);
        bool IsWrapper = Call && Call->arg_size() && Call->getType()->isPointerTy() &&
                         Call->getArgOperand(0)->getType() == Call->getType();
        if (!IsWrapper && !isa<BitCastOperator>(Pointer))
            return Pointer;
        Pointer = cast<User>(Pointer)->getOperand(0);
    }
}

StringRef standardCallee(const CallBase &Call) {
    const DISubprogram *Source = sourceOfCallee(Call);
    return Source && isStandardLibrary(*Call.getCalledFunction()) ? bareName(Source->getName())
                                                                  : "";
}

Place placeOfGlobal(const GlobalVariable &Global) {
    SmallVector<DIGlobalVariableExpression *, 1> Descriptions;
    Global.getDebugInfo(Descriptions);
    Place At;
    if (Descriptions.empty())
        return At;
    const DIGlobalVariable *Variable = Descriptions.front()->getVariable();
    const DIScope *Scope = Variable->getScope();
    if (const DIDerivedType *Member = Variable->getStaticDataMemberDeclaration())
        Scope = Member->getScope();
    At.Type = Variable->getType();
    if (isInStandardLibrary(Scope) || isOurOwnName(Variable->getName()))
        return At;
    At.Name = {Variable->getName().str(), SP_VARIABLE_GLOBAL, enclosingFunction(Scope),
               Variable->getFile(), Variable->getLine()};
    if (!At.Name.Scope) {
        At.Name.Name = qualifiedName(Scope, Variable->getName());
        At.Name.Scope = Global.hasLocalLinkage() ? Variable->getFile() : nullptr;
    }
    return At;
}

Places::Places(Module &M, const Layout &Types) : Data(M.getDataLayout()), Types(Types) {
    for (Function &F : M)
        if (!isStandardLibrary(F))
            forEachDeclaration(F, [&](Value *Address, const DILocalVariable *Variable) {
                if (isa<AllocaInst>(Address) || isa<Argument>(Address))
                    Locals.try_emplace(Address, Variable);
            });
}

bool Places::addOffset(GEPOperator &Step, Place &At) const {
    unsigned Width = Data.getIndexTypeSizeInBits(Step.getType());
    ScaledIndices Indices;
    APInt Offset(Width, 0);
    if (Step.getType()->isVectorTy() || !Step.collectOffset(Data, Width, Indices, Offset))
        return false;
    At.Offset += Offset.getSExtValue();
    for (auto &[Index, Scale] : Indices)
        At.Indices.push_back({Index, Scale.getSExtValue()});
    return isInt<48>(At.Offset);
}

Place Places::locate(Value *Pointer, unsigned Depth) const {
    Place At;
    for (;;) {
        Pointer = stripAddressCasts(Pointer);
        if (auto *Call = dyn_cast<CallBase>(Pointer); Call && isArraySubscript(*Call)) {
            addSubscript(*Call, At);
            Pointer = Call->getArgOperand(0);
            continue;
        }
        auto *Step = dyn_cast<GEPOperator>(Pointer);
        if (!Step)
            break;
        if (!addOffset(*Step, At))
            return {};
        Pointer = Step->getPointerOperand();
        auto *IRType = dyn_cast<StructType>(Step->getSourceElementType());
        auto Size = IRType && IRType->hasName() ? int64_t(Data.getTypeAllocSize(IRType)) : 0;
        if (Size && !At.RecordSize) {
            At.RecordSize = Size;
            At.RecordOffset = (At.Offset % Size + Size) % Size;
        }
        // A record with a name of its own settles the matter, whatever was cast to it.
        if (const DICompositeType *Record = Size ? Types.recordFor(IRType) : nullptr) {
            At.Type = Record;
            At.NamedElements = Step->getNumIndices() == 0 || !isa<Constant>(Step->getOperand(1)) ||
                               !cast<Constant>(Step->getOperand(1))->isNullValue();
            At.RecordSize = At.RecordSize == Size ? 0 : At.RecordSize;
            return At;
        }
    }

    if (const DILocalVariable *Local = Locals.lookup(Pointer)) {
        At.Type = Local->getType();
        if (!Local->isArtificial() && !isOurOwnName(Local->getName()))
            At.Name = {Local->getName().str(),
                       Local->isParameter() ? SP_VARIABLE_PARAMETER : SP_VARIABLE_LOCAL,
                       enclosingFunction(Local->getScope()), Local->getFile(), Local->getLine()};
    } else if (auto *Global = dyn_cast<GlobalVariable>(Pointer)) {
        Place Whole = placeOfGlobal(*Global);
        At.Type = Whole.Type;
        At.Name = Whole.Name;
        if (auto *IRType = dyn_cast<StructType>(Global->getValueType()); IRType && !At.Type)
            At.Type = Types.recordFor(IRType);
    } else if (auto *Load = dyn_cast<LoadInst>(Pointer); Load && Depth < PointerChainLimit) {
        setLoadedRoot(*Load, At, Depth + 1);
    } else if (auto *Call = dyn_cast<CallBase>(Pointer); Call && Depth < PointerChainLimit) {
        setReturnedRoot(*Call, At, Depth + 1);
    }
    return At;
}

void Places::setLoadedRoot(LoadInst &Load, Place &At, unsigned Depth) const {
    auto Found = Types.slotsAt(locate(Load.getPointerOperand(), Depth), 0,
                               Data.getPointerSizeInBits(), isPointerOrReference);
    if (Found.size() != 1)
        return;
    const Slot &Pointer = Found.front();
    Label Name = Pointer.Names.size() == 1 && !isStepped(Load) ? Pointer.Names.front() : Label();
    if (isReference(Pointer.Type) && setReferent(Load, At, Depth))
        return;
    if (isReference(Pointer.Type)) {
        At.Type = pointeeOf(Pointer.Type);
        At.Name = Name;
    } else {
        setPointee(pointeeOf(Pointer.Type), Name, At);
    }
}

/// A local reference is bound once, so it can stand for what it was bound to.
bool Places::setReferent(LoadInst &Reference, Place &At, unsigned Depth) const {
    auto *Local = dyn_cast<AllocaInst>(Reference.getPointerOperand());
    SetVector<Value *> Bound;
    if (!Local || At.RecordSize || !addAssignedValues(*Local, Bound) || Bound.size() != 1)
        return false;
    Place Whole = locate(Bound.front(), Depth);
    if (!Whole.Type || !Whole.Indices.empty() || (Whole.Name.Name.empty() && !asRecord(Whole.Type)))
        return false;
    Whole.Offset += At.Offset;
    Whole.RecordOffset += At.Offset;
    Whole.Indices = At.Indices;
    At = Whole;
    return true;
}

void Places::setReturnedRoot(CallBase &Call, Place &At, unsigned Depth) const {
    const DISubprogram *Source = sourceOfCallee(Call);
    const DIType *Pointee = pointeeOf(resultOf(Source));
    if (!Pointee)
        return;
    StringRef Accessor = standardCallee(Call);
    Label Name;
    if (Accessor.empty() && Source->isDefinition()) {
        Name = {(bareName(Source->getName()) + "()").str(), SP_VARIABLE_LOCAL,
                enclosingFunction(Source), Source->getFile(), Source->getLine()};
    } else if (std::optional<Slot> Owner = receiverOf(Call, Depth)) {
        Name = Owner->Names.front();
        if (isSubscript(Call)) {
            addSubscript(Call, At);
            At.Type = Pointee;
            At.BufferName = Name;
            At.Name = isByte(Pointee) && !At.Indices.empty() ? Label() : Name;
            At.NamedElements = OpenArrayNames;
            return;
        }
        bool IsOptional = bareName(plainType(Owner->Type)->getName()) == "optional";
        if (Accessor == "get" && isReference(resultOf(Source)))
            Name = Label(); // Its caller reads the tuple back.
        else if (Accessor == "operator[]")
            Name = Name.with("", "[]");
        else if (Accessor == "operator*" && !IsOptional)
            Name = Name.with("*", "");
        else if (Accessor != "operator->" && !IsOptional)
            Name = Name.with("", "." + Accessor + "()");
    }
    if (isReference(resultOf(Source))) {
        At.Type = Pointee;
        At.Name = Name;
    } else {
        setPointee(Pointee, Name, At);
    }
}

std::optional<Slot> Places::receiverOf(CallBase &Method, unsigned Depth, uint64_t Bits) const {
    const Function *Callee = Method.getCalledFunction();
    unsigned This = Method.hasStructRetAttr();
    if (!Callee || !isStandardLibrary(*Callee) || Method.arg_size() <= This ||
        !Method.getParamDereferenceableBytes(This)) // Only `this` and references are sure to be.
        return std::nullopt;
    auto Object =
        Types.slotStartingAt(locate(Method.getArgOperand(This), Depth), [&](const DIType *T) {
            return asRecord(T) && isInStandardLibrary(asRecord(T)) &&
                   (!Bits || sizeInBits(T) == Bits);
        });
    return Object && Object->Names.size() == 1 ? Object : std::nullopt;
}

std::optional<Slot> Places::readableReceiverOf(CallBase &Method) const {
    unsigned This = Method.hasStructRetAttr();
    // The attribute leaves out the padding at the object's end.
    uint64_t Bytes =
        alignTo(Method.getParamDereferenceableBytes(This), Method.getParamAlign(This).valueOrOne());
    return receiverOf(Method, 0, Bytes * 8);
}

std::optional<Slot> Places::cursorAt(Value *Address) const {
    std::optional<Slot> S = Types.slotStartingAt(
        locate(Address), [](const DIType *T) { return isPointerOrReference(T) || isInteger(T); });
    return S && S->Names.size() == 1 && isNamed(*S) ? S : std::nullopt;
}

bool Places::walksStaticData(Value *Variable) const {
    if (!isa<AllocaInst>(Variable) && !isa<GlobalVariable>(Variable))
        return false;
    auto [Entry, IsNew] = Walkers.try_emplace(Variable);
    if (IsNew)
        Entry->second = isMovedWithinGlobals(Variable);
    return Entry->second;
}

SmallVector<Value *, 2> Places::targetsOf(Value *Pointer) const {
    SetVector<Value *> Reached;
    SmallVector<Value *, 2> Targets;
    Reached.insert(stripAddressCasts(Pointer));
    for (size_t I = 0; I < Reached.size(); I++) {
        Value *V = Reached[I];
        auto *Load = dyn_cast<LoadInst>(V);
        auto *Local = Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
        if (addChoices(V, Reached))
            continue;
        if (Local) {
            if (isStepped(*Load) || !addAssignedValues(*Local, Reached))
                return {};
        } else if (isa<Argument>(V) || I == 0) {
            return {};
        } else if (!isa<ConstantPointerNull>(V)) {
            Targets.push_back(V);
        }
    }
    if (Targets.size() > TargetLimit)
        Targets.clear();
    return Targets;
}

} // namespace sp
