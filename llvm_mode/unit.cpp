#include "llvm_mode/unit.h"

#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace sp {
namespace {

/// After the sanitizers' constructors, and before any of the program's.
constexpr int RegistrationPriority = 2;

/// The members of struct sp_unit that instrumented code reads.
enum UnitMember { GatesMember = 9, HooksMember = 10 };
static_assert(sizeof(void *) != 8 || (offsetof(sp_unit, gates) == 60 && sizeof(sp_unit) == 120),
              "unitType() must follow struct sp_unit");

StructType *unitType(LLVMContext &Context) {
    Type *I32 = Type::getInt32Ty(Context), *I64 = Type::getInt64Ty(Context);
    Type *Pointer = bytePointerType(Context);
    return StructType::get(I32, I32, I64, Pointer, Pointer, Pointer, Pointer, Pointer, I32, I32,
                           Pointer, ArrayType::get(I64, 3), I64, Pointer, I64);
}

/// Clang sets this flag when it compiles for either kind of LTO.
bool isBeforeLinkTimeOptimisation(const Module &M) {
    return M.getModuleFlag("EnableSplitLTOUnit") != nullptr;
}

/// Each of IJON's macros ends in one call of a function that gives feedback.
uint64_t countAnnotations(const Module &M) {
    uint64_t Count = 0;
    for (const Function &F : M) {
        StringRef Name = F.getName();
        Name.consume_front("\01");
        Name.consume_front("__sp_");
        if (F.isDeclaration() && Name.consume_front("ijon_"))
            for (StringRef Kind :
                 {"mark", "max", "min", "set", "inc", "map_", "xor_", "push_", "enter"})
                Count += startsWith(Name, Kind) ? F.getNumUses() : 0;
    }
    return Count;
}

bool isCheck(Hook Which) {
    return Which == Hook::Check || Which == Hook::CheckBytes;
}

} // namespace

uint32_t gatesOf(Hook Which) {
    if (Which == Hook::Hazard || Which == Hook::Copy)
        return SP_GATE_HAZARDS;
    return SP_GATE_COMPARES | (isCheck(Which) ? SP_GATE_CHECKS : 0);
}

Unit::Unit(Module &M) : M(M), Pointer(bytePointerType(M.getContext())) {
    Record = createGlobal(Constant::getNullValue(unitType(M.getContext())), false, "__sp_unit");
    // A stand-in until the size is known.
    Scratch = createGlobal(ConstantInt::get(Type::getInt8Ty(M.getContext()), 0), false, "");
}

GlobalVariable *Unit::createGlobal(Constant *Content, bool IsConstant, const Twine &Name) {
    return new GlobalVariable(M, Content->getType(), IsConstant, GlobalValue::PrivateLinkage,
                              Content, Name);
}

Constant *Unit::addConstant(Constant *Content, const Twine &Name) {
    return ConstantExpr::getPointerCast(createGlobal(Content, true, Name), Pointer);
}

Function *Unit::createFunction(FunctionType *Signature, const Twine &Name) {
    // With the module's defaults for unwind tables and frame pointers.
    Function *F =
        Function::createWithDefaultAttr(Signature, GlobalValue::InternalLinkage, 0, Name, &M);
    F->addFnAttr(Attribute::NoUnwind);
    F->addFnAttr(Attribute::WillReturn);
    F->addFnAttr(Attribute::NoInline);
    F->addFnAttr(Attribute::DisableSanitizerInstrumentation);
    F->addFnAttr(Attribute::NoSanitizeCoverage);
    return F;
}

Constant *Unit::addEdgeBlock(Function &F, uint64_t Count, uint64_t Key,
                             ArrayRef<sp_condition> Conditions) {
    IRBuilder<> Make(M.getContext());
    Constant *ConditionList = Constant::getNullValue(Pointer);
    Conditions = Conditions.take_front(UINT16_MAX);
    const auto *First = reinterpret_cast<const uint64_t *>(Conditions.data());
    SmallVector<uint64_t, 0> Words(First, First + Conditions.size() * sizeof(sp_condition) / 8);
    if (Key)
        Words.push_back(Key);
    if (!Words.empty())
        ConditionList = addConstant(
            ConstantDataArray::get(M.getContext(), ArrayRef<uint64_t>(Words)), "__sp_conditions");
    GlobalVariable *Block = createGlobal(
        ConstantStruct::getAnon({Scratch, Make.getInt32(Count), Make.getInt16(Conditions.size()),
                                 Make.getInt16(Key != 0), ConditionList}),
        false, "__sp_edges");
    Block->setSection(SP_EDGE_SECTION);
    Block->setAlignment(M.getDataLayout().getABITypeAlign(Block->getValueType()));
    Block->setExternallyInitialized(true);
    // LTO may inline a copy of the function whose comdat the linker then drops.
    if (!isBeforeLinkTimeOptimisation(M))
        Block->setComdat(F.getComdat());
    EdgeBlocks.push_back(Block);
    MostCounters = std::max(MostCounters, Count);
    return ConstantExpr::getPointerCast(Block, pointerTo(Pointer));
}

CallInst *Unit::callHook(QuietBuilder &Builder, Hook Which, ArrayRef<Value *> Arguments) {
    static constexpr const char *Names[] = {
        "__sp_store",           "__sp_store_run",     "__sp_compare",
        "__sp_compare_cases",   "__sp_compare_bytes", "__sp_compare_wide",
        "__sp_compare_through", "__sp_check",         "__sp_check_bytes",
        "__sp_hazard",          "__sp_copy"};
    Function *&Thunk = Thunks[size_t(Which)];
    if (!Thunk) {
        SmallVector<Type *, 5> Parameters;
        for (Value *Argument : Arguments)
            Parameters.push_back(Argument->getType());
        Thunk = createFunction(FunctionType::get(Builder.getVoidTy(), Parameters, false),
                               Names[size_t(Which)]);
        if (Triple(M.getTargetTriple()).getArch() == Triple::x86_64)
            Thunk->setCallingConv(CallingConv::PreserveMost);
    }
    if (isCheck(Which) && !Answer)
        Answer = createGlobal(Builder.getFalse(), false, "__sp_answer");
    CallInst *Call = Builder.CreateCall(Thunk, Arguments);
    Call->setCallingConv(Thunk->getCallingConv());
    return Call;
}

// Not a thunk's result: some versions of LLVM restore the register that would hold it.
Instruction *Unit::loadAnswer(QuietBuilder &Builder) const {
    return Builder.CreateLoad(Builder.getInt1Ty(), Answer);
}

Value *Unit::testGates(QuietBuilder &Builder, uint32_t Gates) const {
    Value *Address = Builder.CreateStructGEP(Record->getValueType(), Record, GatesMember);
    Value *Open = Builder.CreateLoad(Builder.getInt32Ty(), Address);
    return Builder.CreateIsNotNull(Builder.CreateAnd(Open, Gates));
}

void Unit::defineThunk(Hook Which, GlobalVariable *Words) {
    Function *Thunk = Thunks[size_t(Which)];
    LLVMContext &Context = M.getContext();
    QuietBuilder Builder(Context);
    Builder.SetInsertPoint(BasicBlock::Create(Context, "", Thunk));
    BasicBlock *Armed = BasicBlock::Create(Context, "", Thunk);
    BasicBlock *Done = BasicBlock::Create(Context, "", Thunk);

    SmallVector<Value *, 5> Arguments(make_pointer_range(Thunk->args()));
    if (Which == Hook::Store || Which == Hook::StoreRun) {
        Value *Word =
            Builder.CreateGEP(Words->getValueType(), Words, {Builder.getInt32(0), Arguments[0]});
        Arguments[0] = Builder.CreateLoad(Builder.getInt32Ty(), Word);
        Value *IsArmed = Builder.CreateIsNotNull(Arguments[0]);
        if (Which == Hook::StoreRun)
            IsArmed = Builder.CreateAnd(IsArmed, Builder.CreateIsNotNull(Arguments.back()));
        Builder.CreateCondBr(IsArmed, Armed, Done);
    } else {
        if (isCheck(Which))
            Builder.CreateStore(Builder.getFalse(), Answer);
        Builder.CreateCondBr(testGates(Builder, gatesOf(Which)), Armed, Done);
    }

    Builder.SetInsertPoint(Armed);
    Value *Hooks = Builder.CreateLoad(
        Pointer, Builder.CreateStructGEP(Record->getValueType(), Record, HooksMember));
    FunctionType *Signature =
        FunctionType::get(isCheck(Which) ? Builder.getInt8Ty() : Builder.getVoidTy(),
                          Thunk->getFunctionType()->params(), false);
    Value *Target = Builder.loadAt(pointerTo(Signature), Hooks,
                                   int64_t(Which) * M.getDataLayout().getPointerSize());
    Value *Result = Builder.CreateCall(Signature, Target, Arguments);
    if (isCheck(Which))
        Builder.CreateStore(Builder.CreateTrunc(Result, Builder.getInt1Ty()), Answer);
    Builder.CreateBr(Done);
    Builder.SetInsertPoint(Done);
    Builder.CreateRetVoid();
}

void Unit::registerAtStart() {
    LLVMContext &Context = M.getContext();
    QuietBuilder Builder(Context);
    auto CallIfLinked = [&](StringRef Name, const Twine &CallerName) {
        FunctionCallee Runtime = M.getOrInsertFunction(Name, Builder.getVoidTy(), Pointer);
        if (auto *F = dyn_cast<Function>(Runtime.getCallee()); F && F->isDeclaration())
            F->setLinkage(GlobalValue::ExternalWeakLinkage);
        Function *Caller =
            createFunction(FunctionType::get(Builder.getVoidTy(), false), CallerName);
        Builder.SetInsertPoint(BasicBlock::Create(Context, "", Caller));
        BasicBlock *Linked = BasicBlock::Create(Context, "", Caller);
        BasicBlock *Done = BasicBlock::Create(Context, "", Caller);
        Builder.CreateCondBr(Builder.CreateIsNotNull(Runtime.getCallee()), Linked, Done);
        Builder.SetInsertPoint(Linked);
        Builder.CreateCall(Runtime, Builder.CreatePointerCast(Record, Pointer));
        Builder.CreateBr(Done);
        Builder.SetInsertPoint(Done);
        Builder.CreateRetVoid();
        return Caller;
    };
    appendToGlobalCtors(M, CallIfLinked("__sp_register_unit", "__sp_unit_begin"),
                        RegistrationPriority);
    appendToGlobalDtors(M, CallIfLinked("__sp_unregister_unit", "__sp_unit_end"),
                        RegistrationPriority);
}

void Unit::finish(const Table &Variables, const SourceMap &Source) {
    LLVMContext &Context = M.getContext();
    IRBuilder<> Make(Context);
    auto Zeroes = [&](Type *Element, uint64_t Count, const Twine &Name) {
        return createGlobal(Constant::getNullValue(ArrayType::get(Element, Count)), false, Name);
    };
    auto Bytes = [&](Constant *Address) { return ConstantExpr::getPointerCast(Address, Pointer); };
    auto SectionEnd = [&](StringRef Name) {
        auto *End = cast<GlobalVariable>(M.getOrInsertGlobal(Name, Make.getInt8Ty()));
        End->setLinkage(GlobalValue::ExternalWeakLinkage);
        End->setVisibility(GlobalValue::HiddenVisibility);
        return End;
    };

    Scratch->replaceAllUsesWith(Bytes(Zeroes(Make.getInt8Ty(), MostCounters, "__sp_scratch")));
    Scratch->eraseFromParent();
    appendToCompilerUsed(M, EdgeBlocks);

    ArrayRef<uint8_t> Gates = Variables.siteGates();
    GlobalVariable *Words = Zeroes(Make.getInt32Ty(), Gates.size() + 1, "__sp_site_words");
    for (size_t Which = 0; Which < Thunks.size(); Which++)
        if (Thunks[Which])
            defineThunk(Hook(Which), Words);

    std::string Packed = Variables.pack();
    auto *Type = cast<StructType>(Record->getValueType());
    SmallVector<Constant *, 12> Members{
        Make.getInt32(SP_UNIT_VERSION),
        Make.getInt32(Gates.size()),
        Make.getInt64(xxHash64(M.getSourceFileName() + Packed)),
        SectionEnd("__start_" SP_EDGE_SECTION),
        SectionEnd("__stop_" SP_EDGE_SECTION),
        Bytes(cast<Constant>(Make.CreateConstInBoundsGEP2_32(Words->getValueType(), Words, 0, 1))),
        addConstant(ConstantDataArray::get(Context, Gates), "__sp_site_gates"),
        addConstant(ConstantDataArray::getString(Context, Packed, false), "__sp_table"),
        Make.getInt32(Packed.size())};
    while (Members.size() + 3 < Type->getNumElements())
        Members.push_back(Constant::getNullValue(Type->getElementType(Members.size())));
    Members.push_back(Make.getInt64(countAnnotations(M)));
    std::string Map = Source.pack();
    Members.push_back(
        addConstant(ConstantDataArray::getString(Context, Map, false), "__sp_source"));
    Members.push_back(Make.getInt64(Map.size()));
    Record->setInitializer(ConstantStruct::get(Type, Members));
    registerAtStart();
}

} // namespace sp
