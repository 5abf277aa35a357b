// hook_writer.h: puts calls to hooks into one function, each under a place of its own.
#ifndef LLVM_MODE_HOOK_WRITER_H
#define LLVM_MODE_HOOK_WRITER_H

#include "llvm_mode/gates.h"

#include "llvm/Support/xxhash.h"

namespace sp {

class HookWriter : public QuietBuilder {
  public:
    HookWriter(Function &F, Unit &Output, SourceMap &Source, HookCalls &Calls)
        : QuietBuilder(F.getContext()), Output(Output), Source(Source), Calls(Calls),
          Place(xxHash64((F.getParent()->getSourceFileName() + F.getName()).str())) {}

    /// Takes the hook's arguments after the place.
    void call(Hook Which, SmallVector<Value *, 6> Arguments) {
        Place += 0x9e3779b9U; // Spreads a function's places over all 32 bits.
        if (gatesOf(Which) & SP_GATE_COMPARES)
            Source.addCompare(Place, getCurrentDebugLocation());
        Arguments.insert(Arguments.begin(), getInt32(Place));
        Calls[Output.callHook(*this, Which, Arguments)] = gatesOf(Which);
    }

    /// Straight after the call of a check: `Left` if that was forgiven, and `Right` otherwise.
    Value *unlessForgiven(Value *Left, Value *Right) {
        Instruction *Answer = Output.loadAnswer(*this);
        // Not a quiet one, through which MSan would lose sight of the operand.
        Instruction *Choice =
            IRBuilder<>(&*GetInsertPoint()).Insert(SelectInst::Create(Answer, Left, Right));
        Calls[Answer] = Calls[Choice] = 0;
        return Choice;
    }

    Value *widen(Value *V) { return CreateZExtOrTrunc(V, getInt64Ty()); }
    Value *asBytes(Value *Pointer) { return CreatePointerCast(Pointer, bytePointerType(Context)); }

    Unit &Output;

  private:
    SourceMap &Source;
    HookCalls &Calls;
    uint32_t Place;
};

} // namespace sp

#endif
