// quiet_builder.h: an IRBuilder whose instructions the sanitizers leave alone.
#ifndef LLVM_MODE_QUIET_BUILDER_H
#define LLVM_MODE_QUIET_BUILDER_H

#include "llvm_mode/compat.h"

namespace sp {

class QuietBuilder : public IRBuilder<ConstantFolder, IRBuilderCallbackInserter> {
  public:
    explicit QuietBuilder(LLVMContext &Context)
        : IRBuilder(Context, ConstantFolder(), IRBuilderCallbackInserter([](Instruction *I) {
                        I->setMetadata("nosanitize", MDNode::get(I->getContext(), {}));
                    })) {}

    explicit QuietBuilder(Instruction *Before) : QuietBuilder(Before->getContext()) {
        SetInsertPoint(Before);
    }

    /// Loads from `Offset` bytes past a byte pointer, however that is aligned.
    Value *loadAt(Type *Loaded, Value *Bytes, int64_t Offset) {
        Value *Address = CreateConstGEP1_64(getInt8Ty(), Bytes, Offset);
        return CreateAlignedLoad(Loaded, CreatePointerCast(Address, pointerTo(Loaded)), Align(1));
    }
};

} // namespace sp

#endif
